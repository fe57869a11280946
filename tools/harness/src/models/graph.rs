//! A model that is being written down in both languages.

use itertools::Itertools;

/// In a shape, the size of a batch that is known only at run time.
pub const BATCH: i64 = -1;

pub struct Model {
    pub name: &'static str,
    /// With a function `@forward`.
    pub mlir: String,
    /// In ONNX's text syntax.
    pub onnx: String,
    /// The first is the input, and the others are weights.
    pub arguments: Vec<Argument>,
    pub result_rank: usize,
}

pub struct Argument {
    pub shape: Vec<i64>,
    /// Its cells are spread evenly between these.
    pub range: [f32; 2],
    /// Whether they are rounded down to 64-bit integers.
    pub is_index: bool,
}

/// It has the same name in both languages.
#[derive(Clone)]
pub struct Tensor {
    pub name: String,
    pub shape: Vec<i64>,
}

#[derive(Default)]
pub struct Graph {
    pub mlir: Vec<String>,
    pub onnx: Vec<String>,
    arguments: Vec<Argument>,
    /// What follows each operation on floats.
    pub flags: &'static str,
    /// The size that a run gives to [`BATCH`].
    pub batch: i64,
    /// The start of the names of the operations that follow.
    pub scope: String,
    count: usize,
}

pub fn tensor_type(shape: &[i64], element: &str) -> String {
    let sizes = shape.iter().map(|&it| if it == BATCH { "?x".to_owned() } else { format!("{it}x") });
    format!("tensor<{}{element}>", sizes.format(""))
}

pub fn dimensions(numbers: impl IntoIterator<Item = usize>) -> String {
    numbers.into_iter().map(|it| format!("d{it}")).join(", ")
}

impl Tensor {
    pub fn ty(&self) -> String {
        tensor_type(&self.shape, "f32")
    }

    pub fn typed(&self) -> String {
        format!("%{} : {}", self.name, self.ty())
    }

    /// The subscripts that visit each of its cells.
    pub fn all(&self) -> String {
        dimensions(0..self.shape.len())
    }
}

impl Graph {
    pub fn argument(&mut self, shape: &[i64], range: [f32; 2], is_index: bool) -> Tensor {
        self.arguments.push(Argument { shape: shape.to_vec(), range, is_index });
        Tensor { name: format!("a{}", self.arguments.len() - 1), shape: shape.to_vec() }
    }

    pub fn fresh(&mut self, shape: &[i64]) -> Tensor {
        self.count += 1;
        Tensor { name: format!("t{}", self.count), shape: shape.to_vec() }
    }

    pub fn define(&mut self, shape: &[i64], operation: &str, what: &str) -> Tensor {
        let result = self.fresh(shape);
        self.mlir.push(format!("%{} = {operation} loc(\"{}.{what}\")", result.name, self.scope));
        result
    }

    pub fn empty(&mut self, shape: &[i64]) -> Tensor {
        let sizes = if shape.contains(&BATCH) { "%batch" } else { "" };
        self.define(shape, &format!("tensor.empty({sizes}) : {}", tensor_type(shape, "f32")), "empty")
    }

    /// One of linalg's named operations, into a tensor that starts with `initial` in each cell.
    pub fn named(&mut self, name: &str, inputs: &[&Tensor], shape: &[i64], initial: &str) -> Tensor {
        let start = self.filled(shape, initial);
        let what = name.split(['_', ' ']).next().unwrap_or(name);
        self.define(
            shape,
            &format!("linalg.{name} ins({}) outs({}) -> {}", listed(inputs), start.typed(), start.ty()),
            what,
        )
    }

    pub fn filled(&mut self, shape: &[i64], value: &str) -> Tensor {
        let empty = self.empty(shape);
        self.define(
            shape,
            &format!("linalg.fill ins({value} : f32) outs({}) -> {}", empty.typed(), empty.ty()),
            "fill",
        )
    }

    /// Each input comes with its subscripts. Loops that those of `out` do not have are reductions.
    ///
    /// `body` has lines such as `s = addf x0 x1`, with `x0` and so on for the cells, and then the output's.
    pub fn generic(
        &mut self,
        inputs: &[(&Tensor, String)],
        out: (&Tensor, String),
        body: &str,
        what: &str,
    ) -> Tensor {
        let maps = inputs.iter().chain([&out]).map(|it| &it.1).collect_vec();
        let loops = (0..).take_while(|it| maps.iter().any(|map| map.contains(&format!("d{it}")))).count();
        let kinds =
            (0..loops).map(|it| if out.1.contains(&format!("d{it}")) { "parallel" } else { "reduction" });
        let line = |line: &str| match line.split_whitespace().collect_vec()[..] {
            [result, _, number] => format!("%{result} = arith.constant {number} : f32"),
            [result, _, name, ref operands @ ..] => {
                let dialect = if name.ends_with('f') && name != "erf" { "arith" } else { "math" };
                format!("%{result} = {dialect}.{name} %{} {} : f32", operands.join(", %"), self.flags)
            }
            _ => unreachable!("a line defines a value"),
        };
        let last = body.rsplit(';').next().and_then(|it| it.split_whitespace().next()).unwrap_or("x0");
        let operation = format!(
            "linalg.generic {{indexing_maps = [{}], iterator_types = [\"{}\"]}} ins({}) outs({}) {{\n^bb0({}):\n{}\nlinalg.yield %{last} : f32\n}} -> {}",
            maps.iter().map(|it| format!("affine_map<({}) -> ({it})>", dimensions(0..loops))).join(", "),
            kinds.format("\", \""),
            listed(&inputs.iter().map(|it| it.0).collect_vec()),
            out.0.typed(),
            (0..maps.len()).map(|it| format!("%x{it}: f32")).join(", "),
            body.split_terminator(';').map(line).join("\n"),
            out.0.ty(),
        );
        self.define(&out.0.shape, &operation, what)
    }

    /// The cells of the first input, each with those of the others at the same place. Shapes are broadcast as in ONNX.
    pub fn each(&mut self, inputs: &[&Tensor], body: &str, what: &str) -> Tensor {
        let (out, rank) = (self.empty(&inputs[0].shape), inputs[0].shape.len());
        let subscripts = |it: &Tensor| {
            let own = it.shape.iter().zip(rank - it.shape.len()..);
            own.map(|(&size, at)| if size == out.shape[at] { format!("d{at}") } else { "0".to_owned() })
                .join(", ")
        };
        self.generic(
            &inputs.iter().map(|&it| (it, subscripts(it))).collect_vec(),
            (&out, out.all()),
            body,
            what,
        )
    }

    /// Says how ONNX gets `result`.
    pub fn node(&mut self, result: Tensor, operator: &str, inputs: &[&Tensor]) -> Tensor {
        self.onnx.push(format!(
            "{} = {operator} ({})",
            result.name,
            inputs.iter().map(|it| &it.name).join(", ")
        ));
        result
    }

    /// A constant of ONNX's alone, such as `int64[2] {1, 2}`.
    pub fn constant(&mut self, value: &str) -> Tensor {
        let result = self.fresh(&[]);
        self.node(result, &format!("Constant <value = {value}>"), &[])
    }

    pub fn finish(mut self, name: &'static str, result: &Tensor) -> Model {
        let element = |it: &Argument| if it.is_index { ["i64", "int64"] } else { ["f32", "float"] };
        let numbered = || self.arguments.iter().enumerate();
        let mut sizes = String::new();
        if self.arguments[0].shape[0] == BATCH {
            sizes =
                format!("%batch = tensor.dim %a0, %c0 : {}", tensor_type(&self.arguments[0].shape, "f32"));
        }
        let mlir = format!(
            "func.func @forward({}) -> {} attributes {{llvm.emit_c_interface}} {{
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%zero = arith.constant 0.0 : f32
%lowest = arith.constant 0xFF800000 : f32
{sizes}\n{}\nreturn {}\n}}\n",
            numbered()
                .map(|(at, it)| format!("%a{at}: {}", tensor_type(&it.shape, element(it)[0])))
                .join(", "),
            result.ty(),
            self.mlir.join("\n"),
            result.typed()
        );
        let sizes = |shape: &[i64]| {
            shape.iter().map(|&it| if it == BATCH { "N".to_owned() } else { it.to_string() }).join(",")
        };
        let onnx = format!(
            "<ir_version: 9, opset_import: [\"\" : 20]>\nforward ({}) => (float[{}] {}) {{\n{}\n}}\n",
            numbered().map(|(at, it)| format!("{}[{}] a{at}", element(it)[1], sizes(&it.shape))).join(", "),
            sizes(&result.shape),
            result.name,
            self.onnx.join("\n")
        );
        self.arguments[0].shape.iter_mut().filter(|it| **it == BATCH).for_each(|it| *it = self.batch);
        Model { name, mlir, onnx, arguments: self.arguments, result_rank: result.shape.len() }
    }
}

fn listed(tensors: &[&Tensor]) -> String {
    format!(
        "%{} : {}",
        tensors.iter().map(|it| &it.name).join(", %"),
        tensors.iter().map(|it| it.ty()).join(", ")
    )
}
