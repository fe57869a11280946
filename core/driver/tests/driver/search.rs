//! The search for regions, in a function that is itself a nest.

use kiln_nest::{Action, Nest, Obstacle, StepId};
use kiln_scop::{Found, Host, find_regions};

struct Function {
    whole: Nest,
    most_statements: usize,
    found: Vec<String>,
}

impl Function {
    fn line(&self, step: StepId) -> usize {
        self.whole[step].position.as_ref().unwrap().line
    }
}

impl Host for Function {
    type Item = StepId;
    type Ties = ();

    fn runs(&mut self, parent: Option<StepId>) -> Vec<Vec<StepId>> {
        let inside =
            |step: StepId| self.whole[step].action.blocks().iter().map(|it| it.steps.clone()).collect();
        parent.map_or(vec![self.whole.body.clone()], inside)
    }

    fn is_loop(&self, step: StepId) -> bool {
        matches!(self.whole[step].action, Action::Loop(_))
    }

    fn translate(&mut self, span: &[StepId]) -> Result<(Nest, ()), Obstacle> {
        Ok((Nest { body: span.to_vec(), ..self.whole.clone() }, ()))
    }

    fn may_join(&self, _: &Found<Self>, longer: &Found<Self>) -> bool {
        longer.region.bodies.len() <= self.most_statements
    }

    fn accept(&mut self, found: Found<Self>) {
        self.found.push(format!("{:?}", found.span.iter().map(|&it| self.line(it)).collect::<Vec<_>>()));
    }

    fn refuse(&mut self, nest: StepId, obstacle: Obstacle) {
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
