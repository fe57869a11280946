//! The `omp_` functions.

use kiln_math::Expr;

use crate::c::machine::{Callers, Identity, Machine};
use crate::c::syntax::Type;
use crate::c::values::{Pointer, Value};
use crate::terms::Freedom;
use crate::{Lock, ObjectId, Origin};

impl Machine<'_> {
    /// `None` for a function that bears on neither threads nor locks.
    pub fn runtime(&mut self, name: &str, arguments: &[Value]) -> Option<Value> {
        let league = self.crews.iter().rfind(|crew| crew.is_league);
        let count = match (name, arguments) {
            ("omp_get_thread_num", _) => self.thread(),
            ("omp_get_num_threads", _) => self.of_team(true),
            ("omp_get_max_threads", _) => self.default_threads(),
            ("omp_get_team_num", _) => league?.thread.clone(),
            ("omp_get_num_teams", _) => league?.size.clone(),
            ("omp_set_num_threads", [count]) => {
                let setting = Pointer::to(self.thread_setting());
                self.write(&setting, Type::LONG, count.clone());
                return Some(Value::Other);
            }
            ("omp_set_lock" | "omp_set_nest_lock", [lock]) => {
                let Pointer { object, offset, rows } = self.pointer(lock.clone());
                let offset =
                    if rows.is_empty() { offset } else { self.trace.terms.opaque("which lock is held") };
                self.state.locks.push(Lock { object, offset, since: self.trace.terms.tick() });
                return Some(Value::Other);
            }
            ("omp_unset_lock" | "omp_unset_nest_lock", [lock]) => {
                let (lock, held) = (self.pointer(lock.clone()), &mut self.state.locks);
                match held.iter().rposition(|it| it.object == lock.object && it.offset == lock.offset) {
                    Some(at) => drop(held.remove(at)),
                    None => {
                        held.clear();
                        self.doubt("it is not clear which lock `omp_unset_lock` gives up".to_owned());
                        self.stop(crate::c::flow::Stop::Wait("which locks are held".into()));
                    }
                }
                return Some(Value::Other);
            }
            _ => return None,
        };
        Some(Value::Integer(count))
    }

    pub(super) fn thread(&mut self) -> Expr {
        self.of_team(false)
    }

    /// The size of the innermost team, or this thread's number in it.
    fn of_team(&mut self, is_size: bool) -> Expr {
        match self.crews.last() {
            Some(crew) if !crew.is_league => if is_size { &crew.size } else { &crew.thread }.clone(),
            None if self.callers != Callers::None => self.trace.terms.opaque("the caller's team"),
            _ => Expr::constant(is_size.into()),
        }
    }

    pub fn start_threads(&mut self) {
        let (setting, count) =
            (self.thread_setting(), self.trace.terms.fresh(Freedom::Chosen, Some(1), None));
        self.set(setting, 0, Type::LONG, Value::Integer(count));
    }

    pub(super) fn default_threads(&mut self) -> Expr {
        let setting = self.thread_setting();
        self.count_in(setting)
    }

    fn thread_setting(&mut self) -> ObjectId {
        self.lasting(Identity::Named("threads".to_owned()), "the number of threads", Origin::Distinct)
    }
}
