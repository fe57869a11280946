//! The loops around the microkernels.

use itertools::Itertools;
use kiln_isl::{Ast, Result};
use kiln_math::{Condition, Constraint, Expr, Formula};
use kiln_scop::legality::Leeway;
use kiln_scop::{Mark, Piece, StatementId, sets};

use crate::microkernel::{Microkernel, implies_all, is_straight};
use crate::part::Part;
use crate::scan::{Scanner, Tree};
use crate::{Buffer, Code, Finish, Histogram, Range, Setting, Threads, Variable, independence, work};

pub fn code(setting: Setting, parts: &[Part], buffers: &[Buffer], scanner: &mut Scanner) -> Result<Code> {
    let mut builder = Builder { setting, buffers, leaves: Vec::new(), emitted: Vec::new() };
    let mut blocks = Vec::new();
    // isl's time grows faster than the tree, so it gets one nest at a time.
    for tree in builder.trees(parts, 0, false)? {
        let ast = scanner.scan(&tree)?;
        builder.emitted = ast.leaves();
        blocks.push(builder.convert(&ast, false)?);
    }
    Ok(Code::Block(blocks))
}

/// How many times as long a task is if it ends by adding its bins.
const HISTOGRAM_GRAIN: i64 = 8;

struct Builder<'a> {
    setting: Setting<'a>,
    buffers: &'a [Buffer],
    leaves: Vec<Leaf<'a>>,
    /// Those that isl has found to run, in the nest at hand.
    emitted: Vec<usize>,
}

struct Leaf<'a> {
    parts: Vec<Part<'a>>,
    code: Code,
}

impl<'a> Builder<'a> {
    /// The children of a loop that all the parts share, or of the root.
    fn trees(&mut self, parts: &[Part<'a>], depth: usize, in_threads: bool) -> Result<Vec<Tree>> {
        let loops = parts.chunk_by(|left, right| left.piece.shared_loops(right.piece) > depth);
        let mut trees = Vec::new();
        for (straight, run) in &loops.chunk_by(|group| group.iter().all(|part| is_straight(part, depth))) {
            if straight {
                let parts = run.flatten().cloned().collect_vec();
                trees.push(self.leaf(&parts, Microkernel::straight(self.setting, &parts, depth))?);
                continue;
            }
            for group in run {
                self.add_loop(group, depth, in_threads, &mut trees)?;
            }
        }
        Ok(trees)
    }

    fn add_loop(
        &mut self,
        parts: &[Part<'a>],
        depth: usize,
        in_threads: bool,
        trees: &mut Vec<Tree>,
    ) -> Result<()> {
        let is_parallel =
            |part: &Part| part.piece.dimensions[depth..].iter().any(|it| it.mark == Mark::Parallel);
        let mark = parts[0].piece.dimensions[depth].mark;
        if let Some(copies) = mark.copies() {
            for copy in 0..copies {
                let mut parts = parts.iter().map(|part| part.pinned(depth, copy)).collect_vec();
                parts
                    .iter_mut()
                    .for_each(|part| part.constraints.push(Constraint::zero(Expr::iterator(depth) - copy)));
                trees.push(Tree::Loop(self.trees(&parts, depth + 1, in_threads)?));
            }
            return Ok(());
        }
        if mark == Mark::Sequential && take_turns(parts, depth)? {
            return parts.chunks(1).try_for_each(|part| self.add_loop(part, depth, in_threads, trees));
        }
        let microkernel = (in_threads || !parts.iter().any(is_parallel))
            .then(|| Microkernel::looping(self.setting, parts, depth));
        trees.push(match microkernel.flatten() {
            Some(microkernel) => self.leaf(parts, microkernel)?,
            None => {
                let mut children = self.trees(parts, depth + 1, in_threads || mark == Mark::Parallel)?;
                if self.has_private_buffer(parts[0].piece, depth) {
                    children.insert(0, self.bracket(parts, depth)?);
                    children.push(self.bracket(parts, depth)?);
                }
                Tree::Loop(children)
            }
        });
        Ok(())
    }

    /// Those whose home is the piece's loop at `depth`, or lies within it.
    fn buffers_inside(&self, piece: &Piece, depth: usize) -> impl Iterator<Item = &Buffer> + Clone {
        self.buffers.iter().filter(move |buffer| buffer.home.starts_with(&piece.position[..=depth]))
    }

    /// Whether the loop at `depth` is the innermost parallel one around the home of some buffer.
    fn has_private_buffer(&self, piece: &Piece, depth: usize) -> bool {
        let is_parallel = |at: &usize| piece.dimensions[*at].mark == Mark::Parallel;
        let is_innermost = |home: &[usize]| {
            !piece.position.starts_with(home) || !(depth + 1..home.len()).any(|at| is_parallel(&at))
        };
        is_parallel(&depth) && self.buffers_inside(piece, depth).any(|buffer| is_innermost(&buffer.home))
    }

    /// A leaf that does nothing in every iteration. isl moves a statement out of a loop if it runs only at its very
    /// start or end, which would cost the loop its threads. Between two of these, hardly any does.
    fn bracket(&mut self, parts: &[Part], depth: usize) -> Result<Tree> {
        let points = projections(parts, depth + 1)?;
        self.leaves.push(Leaf { parts: Vec::new(), code: Code::NOTHING });
        Ok(Tree::Leaf { number: self.leaves.len() - 1, points })
    }

    fn leaf(&mut self, parts: &[Part<'a>], microkernel: Microkernel) -> Result<Tree> {
        let projections = projections(parts, microkernel.outer)?;
        let mut known = Vec::new();
        'candidates: for candidate in projections.constraints().unique() {
            for case in &projections.cases {
                if !implies_all(case, std::slice::from_ref(candidate))? {
                    continue 'candidates;
                }
            }
            known.push(candidate.clone());
        }
        let (depth, mut code) = (microkernel.outer, microkernel.code(&known)?);
        independence::mark(
            self.setting.scop,
            &mut code,
            Variable::Dimension(depth),
            depth,
            &parts.iter().collect_vec(),
            self.buffers,
        )?;
        self.leaves.push(Leaf { parts: parts.to_vec(), code });
        Ok(Tree::Leaf { number: self.leaves.len() - 1, points: projections })
    }

    fn convert(&self, ast: &Ast, in_threads: bool) -> Result<Code> {
        Ok(match ast {
            Ast::Block(children) => {
                Code::Block(children.iter().map(|it| self.convert(it, in_threads)).try_collect()?)
            }
            Ast::If { condition, then, otherwise } => Code::branch(
                condition.clone(),
                self.convert(then, in_threads)?,
                self.convert(otherwise, in_threads)?,
            ),
            Ast::Leaf { number, coordinates } => Code::At {
                dimensions: coordinates.clone(),
                body: Box::new(self.leaves[*number].code.clone()),
            },
            Ast::For { .. } if !in_threads && self.can_have_threads(ast) => Code::Threads(self.threads(ast)?),
            Ast::For { body, depth, .. } => {
                let mut code = range(ast).around(Finish::Anything, self.convert(body, in_threads)?);
                let parts = body.leaves().into_iter().unique().flat_map(|leaf| &self.leaves[leaf].parts);
                independence::mark(
                    self.setting.scop,
                    &mut code,
                    range(ast).variable,
                    *depth,
                    &parts.collect_vec(),
                    self.buffers,
                )?;
                code
            }
        })
    }

    /// If `ast` is a parallel loop: some piece in it, its depth and its body.
    fn parallel_piece<'b>(&self, ast: &'b Ast) -> Option<(&'a Piece, usize, &'b Ast)> {
        let Ast::For { depth, body, .. } = ast else { return None };
        let piece = body.leaves().into_iter().find_map(|leaf| self.leaves[leaf].parts.first())?.piece;
        (piece.dimensions[*depth].mark == Mark::Parallel).then_some((piece, *depth, body))
    }

    /// Whether `ast` is a parallel loop that still holds every use of its threads' buffers.
    fn can_have_threads(&self, ast: &Ast) -> bool {
        let Some((piece, depth, body)) = self.parallel_piece(ast) else { return false };
        let private = self.buffers_inside(piece, depth).map(|it| it.array).collect_vec();
        let inside = body.leaves();
        let outside = self.emitted.iter().filter(|leaf| !inside.contains(leaf));
        let mut accesses = outside.flat_map(|&leaf| &self.leaves[leaf].parts).flat_map(|part| &part.accesses);
        !accesses.any(|access| private.contains(&access.array))
    }

    /// Parallel loops that directly follow one another are handed out as one.
    fn threads(&self, ast: &Ast) -> Result<Threads> {
        let (piece, outermost, mut body) =
            self.parallel_piece(ast).expect("the caller found a parallel loop");
        let private = self.buffers_inside(piece, outermost);
        let (mut ranges, mut innermost) = (vec![range(ast)], outermost);
        while let Some((_, depth, inner)) = self.parallel_piece(body) {
            let next = range(body);
            let depends_on = |outer: &Range| matches!(outer.variable, Variable::Counter(it) if next.first.uses_counter(it) || next.last.uses_counter(it));
            if ranges.iter().any(depends_on) || private.clone().any(|buffer| buffer.home.len() <= depth) {
                break;
            }
            ranges.push(next);
            (innermost, body) = (depth, inner);
        }
        let parts = body.leaves().into_iter().unique().flat_map(|leaf| &self.leaves[leaf].parts);
        let Setting { scop, options, .. } = self.setting;
        let statements = parts.clone().map(|part| part.instance.statement).unique().collect();
        let (counting, reductions): (Vec<_>, Vec<_>) =
            self.reductions(statements).into_iter().partition(|&it| scop[it].work.histogram.is_some());
        let is_here = |it: &&Histogram| {
            counting.contains(&it.statement) && private.clone().any(|own| own.array == it.bins)
        };
        let histograms = self.setting.histograms.iter().filter(is_here).copied().collect_vec();
        assert_eq!(histograms.len(), counting.len(), "each histogram has its bins");
        let factor = Formula::constant(if histograms.is_empty() { 1 } else { HISTOGRAM_GRAIN });
        let [grain, long_grain, dealt, alone] = match options.thresholds {
            true => work::grains(scop, parts, innermost + 1, &options.machine)?.map(|it| it * factor.clone()),
            false => [1, 1, 4, 1].map(Formula::constant),
        };
        let body = Box::new(self.convert(body, true)?);
        let private = private.map(|buffer| buffer.array).collect();
        Ok(Threads { ranges, grain, long_grain, dealt, alone, private, reductions, histograms, body })
    }

    /// Those of a parallel loop's statements that add terms in several threads. Another statement that accesses the
    /// array shows that they do so elsewhere, and not in this loop.
    fn reductions(&self, statements: Vec<StatementId>) -> Vec<StatementId> {
        let Setting { scop, leeways, .. } = self.setting;
        let is_alone = |id: StatementId| {
            let array = scop[id].work.reduction().map(|it| scop[id].accesses[it.read].array);
            let accesses = statements.iter().flat_map(|&other| &scop[other].accesses);
            accesses.filter(|access| Some(access.array) == array).count() == 2
        };
        statements.iter().copied().filter(|&id| leeways[id.0] == Leeway::Threads && is_alone(id)).collect()
    }
}

/// Whether the loop at `depth` is the innermost of one statement's several parts, of which no two run in the same row, as on
/// the sides of a grid. In one loop, LLVM would run them all under masks.
fn take_turns(parts: &[Part], depth: usize) -> Result<bool> {
    const MOST_PARTS: usize = 16;
    let is_alike = |it: &Part| it.piece.position == parts[0].piece.position && it.piece.depth() == depth + 1;
    if !(2..=MOST_PARTS).contains(&parts.len()) || !parts.iter().all(is_alike) {
        return Ok(false);
    }
    let rows: Vec<Vec<Constraint>> = parts.iter().map(|it| it.projection(depth)).try_collect()?;
    let apart =
        rows.iter().tuple_combinations().map(|(one, other)| sets::is_empty(&[&one[..], other].concat()));
    apart.process_results(|mut all| all.all(|it| it))
}

/// The values of the first `depth` dimensions at which any of the parts may run.
fn projections(parts: &[Part], depth: usize) -> Result<Condition> {
    let cases: Vec<Vec<Constraint>> = parts.iter().map(|part| part.projection(depth)).try_collect()?;
    Ok(Condition { cases: cases.into_iter().unique().collect() })
}

fn range(ast: &Ast) -> Range {
    let Ast::For { counter, first, last, step, .. } = ast else { unreachable!("only a loop has a range") };
    Range { variable: Variable::Counter(*counter), first: first.clone(), last: last.clone(), step: *step }
}
