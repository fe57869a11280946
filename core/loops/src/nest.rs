use kiln_isl::Ast;

pub fn first_leaf(ast: &Ast) -> Option<usize> {
    match ast {
        Ast::Block(children) => children.iter().find_map(first_leaf),
        Ast::For { body, .. } => first_leaf(body),
        Ast::If { then, otherwise, .. } => first_leaf(then).or_else(|| first_leaf(otherwise)),
        Ast::Leaf { number, .. } => Some(*number),
    }
}
