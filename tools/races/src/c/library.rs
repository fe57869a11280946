//! What the functions of the C library and of OpenMP do.

use std::rc::Rc;

use kiln_math::Expr;

use super::machine::{Identity, Machine, address};
use super::memory::{Contents, Rest};
use super::syntax::{Call, Function, Role, Type};
use super::values::{Pointer, Value};
use crate::terms::Freedom;
use crate::{Formula, Frame, Origin};

/// The starts of the names of functions that synchronize, jump, or follow pointers in memory.
const UNRULY: &[&str] = &[
    "pthread_",
    "sem_",
    "mtx_",
    "cnd_",
    "thrd_",
    "atomic_",
    "__atomic_",
    "__sync_",
    "__c11_atomic_",
    "omp_test_",
    "omp_target_",
    "flockfile",
    "funlockfile",
    "setjmp",
    "_setjmp",
    "__sigsetjmp",
    "va_",
    "vs",
    "vf",
    "vp",
    "getopt",
    "readv",
    "strsep",
    "strtok",
    "std::",
    "operator",
];

/// Functions that POSIX allows to keep a state without guarding it.
const STATEFUL: &[&str] = &[
    "rand",
    "srand",
    "drand48",
    "lrand48",
    "mrand48",
    "srand48",
    "asctime",
    "ctime",
    "gmtime",
    "localtime",
    "setenv",
    "putenv",
    "strerror",
    "setlocale",
    "lgamma",
    "lgammaf",
    "lgammal",
];

impl Machine<'_> {
    /// `None` if the function may do anything.
    pub fn library(&mut self, function: &Function, call: &Call, arguments: &[Value]) -> Option<Value> {
        let name = function.name.trim_start_matches("__builtin_");
        let is_runtime = function.body.is_none() && name.starts_with("omp_");
        if let Some(value) = is_runtime.then(|| self.runtime(name, arguments)).flatten() {
            return Some(value);
        } else if !function.is_library && !is_runtime {
            return function.is_pure.then(|| self.result(function, call, arguments));
        }
        let text: Rc<str> = name.into();
        Some(match (name, arguments) {
            ("expect" | "assume_aligned" | "std::move" | "std::forward" | "std::addressof", [value, ..]) => {
                value.clone()
            }
            ("abs" | "labs" | "llabs", [Value::Integer(value)]) => {
                Value::Integer(self.trace.terms.maximum(value.clone(), -value.clone()))
            }
            ("free" | "prefetch", _) => Value::Other,
            ("malloc" | "calloc" | "realloc" | "aligned_alloc" | "alloca", _) => {
                let object = self.allocate(address(call), name, Origin::Distinct);
                if name == "calloc" {
                    self.state.memory.insert(object, Contents::of(Rest::Zero));
                }
                Value::address_of(object)
            }
            ("posix_memalign", [Value::Pointer(target), ..]) => {
                let block = Value::address_of(self.allocate(address(call), name, Origin::Distinct));
                self.record(target, 8, true, false, &text, &call.position);
                self.write(target, Type::Pointer(false), block);
                Value::constant(0)
            }
            ("memset" | "memcpy" | "memmove", [target, source, size]) => {
                let size = self.integer(size.clone());
                if name != "memset" {
                    self.sweep(source, Some(&size), false, &text, call);
                }
                self.sweep(target, Some(&size), true, &text, call);
                target.clone()
            }
            ("atoi" | "atol" | "atoll", [Value::Pointer(digits)])
                if let Some(number) = self.typed_in(digits, call) =>
            {
                number
            }
            ("strtol" | "strtoul", [Value::Pointer(digits), Value::Integer(_), _])
                if let Some(number) = self.typed_in(digits, call) =>
            {
                number
            }
            ("scanf" | "fscanf" | "rand" | "time", _)
                if self.frames.iter().all(|it| matches!(it, Frame::Site(_))) =>
            {
                for (argument, _) in
                    arguments.iter().zip(&call.roles).filter(|(_, role)| **role == Role::Target)
                {
                    let Value::Pointer(target) = argument else { continue };
                    self.overwrite(target.object);
                    if self.traits(target.object).is_integer {
                        self.state
                            .memory
                            .insert(target.object, Contents::of(Rest::Input(self.trace.terms.tick())));
                    }
                }
                let name = Freedom::Input(format!("{name}() in line {}", call.position.line).into());
                Value::Integer(self.trace.terms.fresh(name, Some(0), Some(i32::MAX.into())))
            }
            _ if function.is_pure => self.result(function, call, arguments),
            _ if call.roles.contains(&Role::Callback) || UNRULY.iter().any(|it| name.starts_with(it)) => {
                return None;
            }
            _ => {
                if STATEFUL.contains(&name) {
                    let state = self.lasting(
                        Identity::Named("state".to_owned()),
                        "the library's state",
                        Origin::Distinct,
                    );
                    self.sweep(&Value::address_of(state), None, true, &text, call);
                }
                for (number, (argument, role)) in arguments.iter().zip(&call.roles).enumerate() {
                    self.escape(argument);
                    if *role != Role::Value && !matches!(argument, Value::Integer(_)) {
                        let writes = *role == Role::Target && (number == 0 || !name.ends_with("printf"));
                        self.sweep(argument, None, writes, &text, call);
                    }
                }
                self.result(function, call, arguments)
            }
        })
    }

    /// The number that a text from the user spells.
    fn typed_in(&mut self, digits: &Pointer, call: &Call) -> Option<Value> {
        let contents = self.contents(digits.object);
        let place: Option<Vec<_>> =
            digits.rows.iter().chain([&digits.offset]).map(Expr::as_constant).collect();
        let (Rest::Input(born), Some(place), false) = (contents.rest, place, self.in_fork()) else {
            return None;
        };
        let rows: String = place[..digits.rows.len()].iter().map(|row| format!("[{row}]")).collect();
        let name = format!("the number in {}{rows}", self.trace.object(digits.object).name);
        let key = place.into_iter().map(Expr::constant).collect();
        contents
            .cells
            .is_empty()
            .then(|| Value::Integer(self.free(Freedom::Input(name.into()), born, key, call.ty)))
    }

    /// Touches so many bytes from a pointer on, or else some of its object.
    fn sweep(&mut self, start: &Value, size: Option<&Expr>, writes: bool, text: &Rc<str>, call: &Call) {
        let (start, path) = (self.pointer(start.clone()), self.state.path.clone());
        let byte = match size {
            Some(_) => self.trace.terms.chosen(),
            None => self.trace.terms.opaque(&format!("which bytes `{text}` at {} touches", call.position)),
        };
        let within = size.map(|size| [Formula::non_negative(byte.clone()), Formula::less(&byte, size)]);
        self.state.assume(Formula::all(within.into_iter().flatten()));
        // In lanes, the bytes are taken in no order that is known.
        self.frames.push(Frame::Loop { start: self.trace.terms.tick(), counter: byte.clone() });
        self.record(&start.plus(byte), 1, writes, false, text, &call.position);
        self.frames.pop();
        self.state.path = path;
        if writes {
            self.overwrite(start.object);
        }
    }
}
