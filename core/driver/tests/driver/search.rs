//! The search for regions, in a function that is itself a nest.

use kiln_nest::{Action, InstructionId, Nest, Obstacle};
use kiln_scop::{Found, Host, find_regions};

struct Function {
    whole: Nest,
    most_statements: usize,
    found: Vec<String>,
}

impl Function {
    fn line(&self, instruction: InstructionId) -> usize {
        self.whole[instruction].location.as_ref().unwrap().line
    }
}

impl Host for Function {
    type Item = InstructionId;
    type Ties = ();

    fn runs(&mut self, parent: Option<InstructionId>) -> Vec<Vec<InstructionId>> {
        let inside = |instruction: InstructionId| {
            self.whole[instruction].action.blocks().iter().map(|it| it.instructions.clone()).collect()
        };
        parent.map_or(vec![self.whole.body.clone()], inside)
    }

    fn is_loop(&self, instruction: InstructionId) -> bool {
        matches!(self.whole[instruction].action, Action::Loop(_))
    }

    fn translate(&mut self, span: &[InstructionId]) -> Result<(Nest, ()), Obstacle> {
        Ok((Nest { body: span.to_vec(), ..self.whole.clone() }, ()))
    }

    fn may_join(&self, _: &Found<Self>, _: &[InstructionId], _: &()) -> Result<(), &'static str> {
        Ok(())
    }

    fn joined_statements(&self) -> usize {
        self.most_statements
    }

    fn accept(&mut self, found: Found<Self>) {
        self.found.push(format!("{:?}", found.span.iter().map(|&it| self.line(it)).collect::<Vec<_>>()));
    }

    fn refuse(&mut self, nest: InstructionId, obstacle: Obstacle) {
        self.found.push(format!("{}: {}", self.line(nest), obstacle.seen_from(None)));
    }
}

fn regions(most_statements: usize) -> Vec<String> {
    let mut function = Function { whole: crate::nest("obstacle"), most_statements, found: Vec::new() };
    find_regions(&mut function);
    function.found
}

#[test]
fn the_loops_inside_a_refused_one_get_their_turn() {
    assert_eq!(regions(2), ["4: it prints (line 11)", "[5, 8]", "[12]"]);
    assert_eq!(regions(1), ["4: it prints (line 11)", "[5]", "[8]", "[12]"]);
}
