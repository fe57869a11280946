//! Draws a module with one procedure on square arrays, in one of the forms that Fortran has for those.

use fastrand::Rng;
use itertools::Itertools;

/// Those that statements write. They may also read `w`, which alone is a factor, so that no number overflows.
const ARRAYS: [&str; 3] = ["a", "b", "c"];

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Explicit,
    Assumed,
    Optional,
    Allocatable,
    Pointer,
    Components,
    PointerComponents,
}

struct Writer {
    random: Rng,
    form: Form,
    is_complex: bool,
}

/// `call_SEED` takes pointers to arrays with a halo of two cells, and whether two of them overlap.
pub fn module(seed: u64, element: &str) -> String {
    use Form::*;
    let mut random = Rng::with_seed(seed);
    let forms =
        [Explicit, Explicit, Assumed, Assumed, Optional, Allocatable, Pointer, Components, PointerComponents];
    let form = forms[random.usize(..forms.len())];
    let mut writer = Writer { random, form, is_complex: element.starts_with("complex") };
    let first = writer.pick(&["1", "1", "0", "-2", "3", "p - 2"]);
    let start = if first == "p - 2" { "n - 5".to_owned() } else { format!("{first} + 2") };
    let mut body = (0..writer.random.usize(1..4)).map(|_| writer.statement()).join("\n");
    if writer.random.u8(..3) == 0 {
        body = format!("do t = 1, steps\n{body}\nend do");
    }
    let (whole, open) = (format!("({first}:q + 2, {first}:q + 2)"), format!("({first}:, {first}:)"));
    let each = |text: &dyn Fn(&str) -> String| ["a", "b", "c", "w"].map(text).join("\n");
    let (owner, is_pointer) = (writer.owner(), matches!(form, Pointer | PointerComponents));
    let held = format!(
        "{element}, {}, dimension(:, :) :: a, b, c, w",
        if is_pointer { "pointer" } else { "allocatable" }
    );
    let (shared, dummies, declared, given) = match form {
        Explicit => (
            String::new(),
            ", a, b, c, w",
            format!("{element}, dimension{whole} :: a, b, c, w"),
            ", ga, gb, gc, gw",
        ),
        Assumed => (
            String::new(),
            ", a, b, c, w",
            format!("{element}, dimension{open} :: a, b, c, w"),
            ", ga, gb, gc, gw",
        ),
        Optional => {
            let declared = format!("{element}, dimension{open} :: a, b, c, w, o\noptional :: o");
            (String::new(), ", a, b, c, w, o", declared, ", ga, gb, gc, gw")
        }
        Allocatable | Pointer => (held, "", String::new(), ""),
        Components | PointerComponents => {
            (format!("type grid\n{held}\nend type"), ", g", "type(grid) :: g".to_owned(), ", g")
        }
    };
    let call = format!("call kernel_{seed}(p, q, 3{given})");
    let calling = match form {
        Explicit | Assumed => call,
        Optional => {
            format!("if (mod(n, 2) == 0) {call}\nif (mod(n, 2) == 1) call kernel_{seed}(p, q, 3{given}, gw)")
        }
        _ if is_pointer => format!("{}\n{call}", each(&|it| format!("{owner}{it}{open} => g{it}"))),
        _ => {
            let before = each(&|it| format!("allocate ({owner}{it}{whole})\n{owner}{it}(:, :) = g{it}"));
            format!(
                "{before}\n{call}\n{}",
                each(&|it| format!("g{it} = {owner}{it}\ndeallocate ({owner}{it})"))
            )
        }
    };
    let local = if owner.is_empty() { "" } else { "type(grid) :: g" };
    let may_overlap = if is_pointer { "" } else { "if (overlap) return" };
    format!(
        "module m{seed}\nimplicit none\nprivate\npublic :: call_{seed}\n{shared}\ncontains
subroutine kernel_{seed}(p, q, steps{dummies})\ninteger, intent(in) :: p, q, steps\n{declared}
{element} :: s, row(p:q), copy(p:q, p:q)\ninteger :: t, i, j, k\n{body}\nend subroutine
subroutine call_{seed}(ga, gb, gc, gw, n, overlap)\n{element}, dimension(:, :), pointer :: ga, gb, gc, gw
integer :: n, p, q\nlogical :: overlap\n{local}\n{may_overlap}\np = {start}\nq = p + n - 1\n{calling}\nend subroutine\nend module\n"
    )
}

impl Writer {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.random.usize(..choices.len())]
    }

    fn owner(&self) -> &'static str {
        if matches!(self.form, Form::Components | Form::PointerComponents) { "g%" } else { "" }
    }

    fn array(&mut self, among: &[&str]) -> String {
        format!("{}{}", self.owner(), self.pick(among))
    }

    fn shift(&mut self) -> &'static str {
        self.pick(&["", "", "", " + 1", " - 1", " + 2", " - 2"])
    }

    fn cell(&mut self, among: &[&str], counters: &[&str]) -> String {
        let [row, column] = [0, 1].map(|own| {
            let counter =
                if self.random.u8(..4) == 0 { self.pick(counters) } else { counters[own % counters.len()] };
            format!("{counter}{}", self.shift())
        });
        format!("{}({row}, {column})", self.array(among))
    }

    fn range(&mut self) -> String {
        match self.shift() {
            "" if self.random.u8(..12) == 0 => "q:p:-1".to_owned(),
            shift => format!("p{shift}:q{shift}"),
        }
    }

    fn section(&mut self, among: &[&str]) -> String {
        format!("{}({}, {})", self.array(among), self.range(), self.range())
    }

    /// A mean of terms, which is no larger than they are.
    fn mean(&mut self, term: &mut dyn FnMut(&mut Writer, &[&str]) -> String, among: &[&str]) -> String {
        let count = self.random.usize(1..4);
        let mut own = |_| match self.random.u8(..8) {
            0 => format!("{}*{}", term(self, among), term(self, &["w"])),
            1 if self.is_complex => format!("conjg({})", term(self, among)),
            1 => format!("max({}, {})", term(self, among), term(self, among)),
            2 => format!("({} - {})", term(self, among), term(self, among)),
            _ => term(self, among),
        };
        format!("({})/{count}", (0..count).map(&mut own).join(" + &\n"))
    }

    fn cells(&mut self, among: &[&str], counters: &[&str]) -> String {
        self.mean(&mut |it, among| it.cell(among, counters), among)
    }

    fn sections(&mut self, among: &[&str]) -> String {
        self.mean(&mut Writer::section, among)
    }

    fn header(&mut self, counter: &str, outer: Option<&str>) -> String {
        match (self.random.u8(..10), outer) {
            (0, _) => format!("do {counter} = q, p, -1"),
            (1, _) => format!("do {counter} = p, q, 2"),
            (2, Some(outer)) => format!("do {counter} = {outer} + 1, q"),
            (3, Some(outer)) => format!("do {counter} = p, {outer}"),
            _ => format!("do {counter} = p, q"),
        }
    }

    /// With the halo. An allocatable array takes it through flang's runtime.
    fn whole_assignment(&mut self, target: &str) -> String {
        let (value, other) = (self.mean(&mut |it, among| it.array(among), &ARRAYS), self.array(&ARRAYS));
        match self.random.u8(..8) {
            0 => format!("{target} = {other}"),
            1 => format!("{target} = ({value} + transpose({other}))/2"),
            // flang 22 miscompiles the shift of an array that does not start at 1, and a section does.
            2 => format!("{target} = ({value} + cshift({other}(:, :), 1, {}))/2", self.random.u8(1..3)),
            3 => format!("{target} = matmul({other}, {}w)/(q - p + 5)", self.owner()),
            4 => format!("{target} = {other}(q + 2:p - 2:-1, :)"),
            _ => format!("{target} = {value}"),
        }
    }

    fn statement(&mut self) -> String {
        let own = self.pick(&ARRAYS);
        let (others, target) = (ARRAYS.into_iter().filter(|&it| it != own).collect_vec(), self.array(&[own]));
        let (outer, inner, w) = (self.header("j", None), self.header("i", Some("j")), self.array(&["w"]));
        let (nest, whole) =
            (|body: String| format!("{outer}\n{inner}\n{body}\nend do\nend do"), self.section(&[own]));
        let may_overlap = matches!(self.form, Form::Pointer | Form::PointerComponents);
        if self.random.u8(..if matches!(self.form, Form::Allocatable | Form::Components) { 2 } else { 12 })
            == 0
        {
            return self.whole_assignment(&target);
        }
        match self.random.u8(..19) {
            18 => {
                let (how, terms) = (self.pick(&["sum", "maxval", "minval"]), self.sections(&ARRAYS));
                format!("s = {how}(abs({terms}))\nif (q >= p) {whole} = s/(q - p + 1)**2")
            }
            16 => {
                let (mask, value) = (self.cell(&ARRAYS, &["i", "j"]), self.cells(&ARRAYS, &["i", "j"]));
                format!("forall (j = p:q, i = p:q, real({mask}) > 0) {target}(i, j) = {value}")
            }
            17 => {
                let term = format!("{}/(3 + real({w}(i, j)))", self.cells(&others, &["i", "j"]));
                let total = if self.is_complex || self.random.bool() {
                    format!("s + {term}")
                } else {
                    format!("min(s, {term})")
                };
                format!(
                    "s = 0\n{}\n{target}(p:q, p:q) = s/(1 + (q - p + 1)**2)",
                    nest(format!("s = {total}"))
                )
            }
            0 | 1 => nest(format!("{target}(i, j) = {}", self.cells(&ARRAYS, &["i", "j"]))),
            2 => {
                let (sums, term) = (self.header("k", Some("i")), self.cell(&others, &["i", "k"]));
                nest(format!(
                    "s = 0\n{sums}\ns = s + {term}*{w}(k, j)\nend do\n{target}(i, j) = s/(q - p + 1)"
                ))
            }
            3 => {
                let test = self.cell(&ARRAYS, &["i", "j"]);
                nest(format!("if (real({test}) > 0) {target}(i, j) = sqrt({test})/(1 + real({test}))"))
            }
            4 if self.form == Form::Optional => {
                nest(format!("if (present(o)) {target}(i, j) = {target}(i, j) + o(i, j - 1)"))
            }
            4 | 5 => format!("{whole} = {}", self.sections(&ARRAYS)),
            6 => format!("copy = {}\n{whole} = copy", self.sections(&ARRAYS)),
            7 => {
                let (mask, then, otherwise) =
                    (self.section(&ARRAYS), self.sections(&ARRAYS), self.sections(&others));
                format!(
                    "where (real({mask}) > 0)\n{whole} = {then}\nelsewhere\n{whole} = {otherwise}\nend where"
                )
            }
            8 => format!("forall (j = p:q, i = p:q) {target}(i, j) = {}", self.cells(&ARRAYS, &["i", "j"])),
            9 if !may_overlap => {
                format!(
                    "do concurrent (j = p:q, i = p:q)\n{target}(i, j) = {}\nend do",
                    self.cells(&others, &["i", "j"])
                )
            }
            10 => {
                format!("{whole} = matmul({}, {})/max(q - p, 1)", self.section(&ARRAYS), self.section(&["w"]))
            }
            11 => format!("{whole} = transpose({})", self.sections(&ARRAYS)),
            // flang 22 miscompiles a negative shift.
            12 => format!(
                "{whole} = cshift({}, {}, {})",
                self.section(&others),
                self.random.u8(1..3),
                self.random.u8(1..3)
            ),
            13 => {
                let (how, terms) = (
                    if self.is_complex { "sum" } else { self.pick(&["sum", "maxval"]) },
                    self.sections(&ARRAYS),
                );
                format!(
                    "row = {how}({terms}, {})\n{outer}\n{target}(p:q, j) = row/(q - p + 1)\nend do",
                    self.random.u8(1..3)
                )
            }
            14 => {
                let (source, inner) = (self.array(&ARRAYS), self.header("k", Some("j")));
                format!(
                    "{outer}\n{inner}\n{target}(j + 1:q, k) = ({target}(j + 1:q, k) - {source}(j + 1:q, j)*{w}(j, k))/3\nend do\nend do"
                )
            }
            _ => {
                let (source, shift) = (self.array(&ARRAYS), self.shift());
                format!(
                    "{outer}\nrow = {source}(p:q, j{shift})\n{target}(p:q, j) = (row + row(q:p:-1))/2\nend do"
                )
            }
        }
    }
}
