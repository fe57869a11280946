//! Loops, teams and calls.

use super::{Frame, Machine, Result, Stop, THREADS};
use crate::code::{Block, Loop, Register, Site, While};
use crate::scalar::Scalar;

const DEEPEST_CALL: usize = 64;
/// A loop is given up early if its first iteration, times its trips, is this many times the steps that are left.
/// Later iterations may be shorter.
const HOPELESS: i128 = 3;

impl Machine<'_> {
    pub(super) fn invoke(&mut self, function: usize, arguments: Vec<Scalar>) -> Result<Vec<Scalar>> {
        let function = &self.program.functions[function];
        if self.depth == DEEPEST_CALL {
            return Err(Stop::TooLong.into());
        }
        self.spend(function.frame.len() as u64 / 16)?;
        let (mut frame, height) = (Frame(function.frame.clone()), self.stack.len());
        function.body.arguments.iter().zip(arguments).for_each(|(&to, value)| frame[to] = value);
        self.depth += 1;
        self.block(&function.body, &mut frame)?;
        self.depth -= 1;
        self.stack.split_off(height).into_iter().for_each(|allocation| self.free(allocation));
        Ok(function.body.yielded.iter().map(|&it| frame[it]).collect())
    }

    /// All at once, since a loop may hand its values round.
    pub(super) fn assign(&mut self, to: &[Register], from: &[Register], frame: &mut Frame) {
        self.moving.clear();
        self.moving.extend(from.iter().map(|&it| frame[it]));
        to.iter().zip(&self.moving).for_each(|(&to, &value)| frame[to] = value);
    }

    pub(super) fn counted(&mut self, site: Site, counted: &Loop, frame: &mut Frame) -> Result {
        let [first, end, step] =
            counted.range.map(|it| self.defined(site, frame[it], "a bound").map(i128::from));
        let (mut first, end, mut step) = (first?, end?, step?);
        if step <= 0 {
            return Err(self.fault(site, "a loop's step is not positive"));
        } else if counted.is_shared {
            first += step * i128::from(self.turn.0);
            self.turn.1 = first + step < end;
            step *= i128::from(THREADS);
        }
        let (counter, carried) = counted.body.arguments.split_first().expect("a loop has a counter");
        self.assign(carried, &counted.initial, frame);
        let (mut value, steps_before) = (first, self.steps_left);
        while value < end {
            frame[*counter] = Scalar::new(value as i64);
            self.block(&counted.body, frame)?;
            self.assign(carried, &counted.body.yielded, frame);
            let (cost, left) = (i128::from(steps_before - self.steps_left), i128::from(self.steps_left));
            if value == first
                && cost.saturating_mul(end - value - step) > (HOPELESS * left).saturating_mul(step)
            {
                return Err(Stop::TooLong.into());
            }
            value += step;
            if value > i64::MAX.into() {
                return Err(self.fault(site, "a loop's counter overflows"));
            }
        }
        self.assign(&counted.results, carried, frame);
        Ok(())
    }

    pub(super) fn repeated(&mut self, site: Site, repeated: &While, frame: &mut Frame) -> Result {
        let While { initial, test, body, results } = repeated;
        self.assign(&test.arguments, initial, frame);
        loop {
            self.block(test, frame)?;
            if self.defined(site, frame[test.yielded[0]], "a condition")? == 0 {
                self.assign(results, &test.yielded[1..], frame);
                return Ok(());
            }
            self.assign(&body.arguments, &test.yielded[1..], frame);
            self.block(body, frame)?;
            self.assign(&test.arguments, &body.yielded, frame);
        }
    }

    pub(super) fn team(&mut self, body: &Block, frame: &mut Frame) -> Result {
        let (outer, first) = (self.turn, self.threads.started + 1);
        for number in 0..THREADS {
            self.threads.started += 1;
            self.threads.teams.push(first..self.threads.started);
            self.turn = (number, false);
            self.block(body, frame)?;
            self.threads.teams.pop();
            if !self.turn.1 {
                break;
            }
        }
        self.turn = outer;
        Ok(())
    }
}
