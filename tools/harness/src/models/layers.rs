//! Layers, in the operations that a front end for PyTorch makes of them. Images are NCHW.

use itertools::Itertools;

use super::graph::{BATCH, Graph, Tensor, dimensions, tensor_type};

fn window(stride: i64) -> String {
    format!("{{dilations = dense<1> : vector<2xi64>, strides = dense<{stride}> : vector<2xi64>}}")
}

fn slid(image: &Tensor, channels: i64, size: i64, stride: i64) -> [i64; 4] {
    let [height, width] = [2, 3].map(|it| (image.shape[it] - size) / stride + 1);
    [image.shape[0], channels, height, width]
}

fn sigmoid(result: &str, x: &str) -> String {
    format!("n{x} = negf {x}; e{x} = exp n{x}; d{x} = addf e{x} one; {result} = divf one d{x}")
}

impl Graph {
    /// Scaled so that a sum of so many terms stays near 1.
    pub fn weights(&mut self, shape: &[i64], terms: i64) -> Tensor {
        let most = (4.0 / terms as f32).sqrt();
        self.argument(shape, [-most, most], false)
    }

    fn padded(&mut self, x: &Tensor, width: i64, value: &str) -> Tensor {
        let shape = [x.shape[0], x.shape[1], x.shape[2] + 2 * width, x.shape[3] + 2 * width];
        let operation = format!(
            "tensor.pad %{} low[0, 0, {width}, {width}] high[0, 0, {width}, {width}] {{
^bb0(%n: index, %c: index, %h: index, %w: index):\ntensor.yield {value} : f32\n}} : {} to {}",
            x.name,
            x.ty(),
            tensor_type(&shape, "f32")
        );
        if width == 0 { x.clone() } else { self.define(&shape, &operation, "pad") }
    }

    /// Depthwise if it is given no channels.
    pub fn convolution(&mut self, x: &Tensor, channels: Option<i64>, size: i64, stride: i64) -> Tensor {
        let (padded, inputs) = (self.padded(x, size / 2, "%zero"), x.shape[1]);
        let (outputs, groups) = channels.map_or((inputs, inputs), |it| (it, 1));
        let weights = self.weights(&[outputs, inputs / groups, size, size], inputs / groups * size * size);
        let (name, filter) = match channels {
            Some(_) => ("conv_2d_nchw_fchw", weights.clone()),
            None => (
                "depthwise_conv_2d_nchw_chw",
                self.regrouped(&weights, &[outputs, size, size], "[[0, 1], [2], [3]]"),
            ),
        };
        let name = format!("{name} {}", window(stride));
        let result = self.named(&name, &[&padded, &filter], &slid(&padded, outputs, size, stride), "%zero");
        let operator =
            format!("Conv <group = {groups}, pads = {:?}, strides = {:?}>", [size / 2; 4], [stride; 2]);
        self.node(result, &operator, &[x, &weights])
    }

    pub fn batch_norm(&mut self, x: &Tensor) -> Tensor {
        let ranges = [[0.8, 1.2], [-0.1, 0.1], [-0.1, 0.1], [0.8, 1.2]];
        let statistics = ranges.map(|it| self.argument(&x.shape[1..2], it, false));
        let inputs =
            [(x, x.all())].into_iter().chain(statistics.iter().map(|it| (it, "d1".to_owned()))).collect_vec();
        let body = "e = 1.0e-5; v = addf x4 e; r = rsqrt v; c = subf x0 x3; n = mulf c r; s = mulf n x1; y = addf s x2";
        let out = self.empty(&x.shape);
        let result = self.generic(&inputs, (&out, out.all()), body, "norm");
        self.node(result, "BatchNormalization", &inputs.iter().map(|it| it.0).collect_vec())
    }

    pub fn relu(&mut self, x: &Tensor) -> Tensor {
        let result = self.each(&[x], "y = maximumf x0 zero", "relu");
        self.node(result, "Relu", &[x])
    }

    pub fn relu6(&mut self, x: &Tensor) -> Tensor {
        let result = self.each(&[x], "six = 6.0; p = maximumf x0 zero; y = minimumf p six", "relu6");
        let [least, most] = ["float {0}", "float {6}"].map(|it| self.constant(it));
        self.node(result, "Clip", &[x, &least, &most])
    }

    pub fn gelu(&mut self, x: &Tensor) -> Tensor {
        let body = "r = 1.41421356; o = 1.0; h = 0.5; q = divf x0 r; e = erf q; p = addf e o; m = mulf p h; y = mulf x0 m";
        let result = self.each(&[x], body, "gelu");
        self.node(result, "Gelu", &[x])
    }

    pub fn add(&mut self, left: &Tensor, right: &Tensor) -> Tensor {
        let result = self.each(&[left, right], "y = addf x0 x1", "add");
        self.node(result, "Add", &[left, right])
    }

    pub fn scaled(&mut self, x: &Tensor, factor: f32) -> Tensor {
        let result = self.each(&[x], &format!("f = {factor:.9}; y = mulf x0 f"), "scale");
        let factor = self.constant(&format!("float {{{factor:.9}}}"));
        self.node(result, "Mul", &[x, &factor])
    }

    pub fn max_pool(&mut self, x: &Tensor, size: i64) -> Tensor {
        let (padded, shape) = (self.padded(x, (size - 1) / 2, "%lowest"), self.empty(&[size, size]));
        let name = format!("pooling_nchw_max {}", window(2));
        let result = self.named(&name, &[&padded, &shape], &slid(&padded, x.shape[1], size, 2), "%lowest");
        let operator = format!(
            "MaxPool <kernel_shape = {:?}, pads = {:?}, strides = [2, 2]>",
            [size; 2],
            [(size - 1) / 2; 4]
        );
        self.node(result, &operator, &[x])
    }

    pub fn average_pool(&mut self, x: &Tensor, size: i64) -> Tensor {
        let (shape, name) = (self.empty(&[size, size]), format!("pooling_nchw_sum {}", window(size)));
        let sum = self.named(&name, &[x, &shape], &slid(x, x.shape[1], size, size), "%zero");
        let result = self.each(&[&sum], &format!("n = {}.0; y = divf x0 n", size * size), "mean");
        self.node(result, &format!("AveragePool <kernel_shape = {0:?}, strides = {0:?}>", [size; 2]), &[x])
    }

    /// Doubles the sides of an image, and puts the channels of another behind its own.
    pub fn upsample_and_join(&mut self, x: &Tensor, other: &Tensor) -> Tensor {
        let [batch, channels, height, width] = x.shape[..] else { unreachable!("it is an image") };
        let out = self.empty(&[batch, channels, height, 2, width, 2]);
        let copies = self.generic(&[(x, dimensions([0, 1, 2, 4]))], (&out, out.all()), "", "upsample");
        let large =
            self.regrouped(&copies, &[batch, channels, 2 * height, 2 * width], "[[0], [1], [2, 3], [4, 5]]");
        let (scales, none) =
            (self.constant("float[4] {1, 1, 2, 2}"), Tensor { name: String::new(), shape: Vec::new() });
        let large = self.node(large, "Resize <mode = \"nearest\">", &[x, &none, &scales]);
        let shape = [batch, channels + other.shape[1], 2 * height, 2 * width];
        let types = format!("({}, {}) -> {}", large.ty(), other.ty(), tensor_type(&shape, "f32"));
        let result = self.define(
            &shape,
            &format!("tensor.concat dim(1) %{}, %{} : {types}", large.name, other.name),
            "concat",
        );
        self.node(result, "Concat <axis = 1>", &[&large, other])
    }

    /// In MLIR alone.
    fn regrouped(&mut self, x: &Tensor, shape: &[i64], groups: &str) -> Tensor {
        let sizes =
            shape.iter().map(|&it| if it == BATCH { "%batch".to_owned() } else { it.to_string() }).join(", ");
        let operation = match shape.len() < x.shape.len() {
            true => format!("tensor.collapse_shape %{} {groups}", x.name),
            false => format!("tensor.expand_shape %{} {groups} output_shape [{sizes}]", x.name),
        };
        self.define(shape, &format!("{operation} : {} into {}", x.ty(), tensor_type(shape, "f32")), "reshape")
    }

    /// `groups` says which dimensions of the longer shape make up each of the shorter.
    pub fn reshape(&mut self, x: &Tensor, shape: &[i64], groups: &str) -> Tensor {
        let sizes = self.constant(&format!("int64[{}] {{{}}}", shape.len(), shape.iter().join(", ")));
        let result = self.regrouped(x, shape, groups);
        self.node(result, "Reshape", &[x, &sizes])
    }

    pub fn transpose(&mut self, x: &Tensor, order: &[usize]) -> Tensor {
        let out = self.empty(&order.iter().map(|&it| x.shape[it]).collect_vec());
        let operation =
            format!("linalg.transpose ins({}) outs({}) permutation = {order:?}", x.typed(), out.typed());
        let result = self.define(&out.shape, &operation, "transpose");
        self.node(result, &format!("Transpose <perm = {order:?}>"), &[x])
    }

    pub fn product(&mut self, left: &Tensor, right: &Tensor) -> Tensor {
        let (rank, mut shape) = (left.shape.len(), left.shape.clone());
        shape[rank - 1] = right.shape[rank - 1];
        let result =
            self.named(if rank == 2 { "matmul" } else { "batch_matmul" }, &[left, right], &shape, "%zero");
        self.node(result, "MatMul", &[left, right])
    }

    pub fn linear(&mut self, x: &Tensor, outputs: i64) -> Tensor {
        let (weights, bias) =
            (self.weights(&[outputs, x.shape[1]], x.shape[1]), self.weights(&[outputs], 400));
        let transposed = self.transpose(&weights, &[1, 0]);
        let product = self.product(x, &transposed);
        self.add(&product, &bias)
    }

    /// Along the last dimension, which keeps one cell. In MLIR alone.
    fn reduced(&mut self, x: &Tensor, initial: &str, body: &str, what: &str) -> Tensor {
        let last = x.shape.len() - 1;
        let start = self.filled(&[&x.shape[..last], &[1]].concat(), initial);
        self.generic(&[(x, x.all())], (&start, dimensions(0..last) + ", 0"), body, what)
    }

    fn mean(&mut self, x: &Tensor) -> Tensor {
        let sum = self.reduced(x, "%zero", "y = addf x0 x1", "sum");
        self.each(&[&sum], &format!("n = {}.0; y = divf x0 n", x.shape[x.shape.len() - 1]), "mean")
    }

    pub fn layer_norm(&mut self, x: &Tensor) -> Tensor {
        let [scale, shift] =
            [[0.8, 1.2], [-0.1, 0.1]].map(|it| self.argument(&x.shape[x.shape.len() - 1..], it, false));
        let mean = self.mean(x);
        let centred = self.each(&[x, &mean], "y = subf x0 x1", "centre");
        let squares = self.each(&[&centred], "y = mulf x0 x0", "square");
        let variance = self.mean(&squares);
        let factor = self.each(&[&variance], "e = 1.0e-5; v = addf x0 e; y = rsqrt v", "rsqrt");
        let normal = self.each(&[&centred, &factor], "y = mulf x0 x1", "normalize");
        let scaled = self.each(&[&normal, &scale], "y = mulf x0 x1", "scale");
        let result = self.each(&[&scaled, &shift], "y = addf x0 x1", "shift");
        self.node(result, "LayerNormalization", &[x, &scale, &shift])
    }

    pub fn softmax(&mut self, x: &Tensor) -> Tensor {
        let most = self.reduced(x, "%lowest", "y = maximumf x0 x1", "max");
        let shifted = self.each(&[x, &most], "y = subf x0 x1", "shift");
        let powers = self.each(&[&shifted], "y = exp x0", "exp");
        let sum = self.reduced(&powers, "%zero", "y = addf x0 x1", "sum");
        let result = self.each(&[&powers, &sum], "y = divf x0 x1", "softmax");
        self.node(result, "Softmax", &[x])
    }

    /// The model's input is so many tokens, and this is the row of a table for each.
    pub fn embedding(&mut self, tokens: i64, rows: i64, width: i64) -> Tensor {
        let (ids, table) =
            (self.argument(&[tokens], [0.0, rows as f32], true), self.weights(&[rows, width], 4));
        let out = self.empty(&[tokens, width]);
        let operation = format!(
            r#"linalg.generic {{indexing_maps = [affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d0, d1)>],
iterator_types = ["parallel", "parallel"]}} ins(%{} : tensor<{tokens}xi64>) outs({}) {{
^bb0(%id: i64, %old: f32):
%rows = arith.constant {rows} : i64
%is_known = arith.cmpi ult, %id, %rows : i64
cf.assert %is_known, "the token is not in the table"
%row = arith.index_cast %id : i64 to index
%column = linalg.index 1 : index
%y = tensor.extract %{}[%row, %column] : {}
linalg.yield %y : f32
}} -> {}"#,
            ids.name,
            out.typed(),
            table.name,
            table.ty(),
            out.ty()
        );
        let result = self.define(&out.shape, &operation, "lookup");
        self.node(result, "Gather", &[&table, &ids])
    }

    /// From steps, sequences and features to the last hidden state of each sequence.
    pub fn lstm(&mut self, x: &Tensor, hidden: i64) -> Tensor {
        let [steps, batch, features] = x.shape[..] else { unreachable!("it has three dimensions") };
        let given = [features, hidden].map(|it| self.weights(&[1, 4 * hidden, it], it));
        let [forward, recurrent] = given.each_ref().map(|it| {
            let matrix = self.regrouped(it, &it.shape[1..], "[[0, 1], [2]]");
            self.transpose(&matrix, &[1, 0])
        });
        let rows = self.regrouped(x, &[steps * batch, features], "[[0, 1], [2]]");
        let inputs = self.product(&rows, &forward);
        let inputs = self.regrouped(&inputs, &[steps, batch, 4 * hidden], "[[0, 1], [2]]");
        let starts = [(); 2].map(|()| self.filled(&[batch, hidden], "%zero"));
        let [state, cell, last] = [(); 3].map(|()| self.fresh(&[batch, hidden]));
        let types = format!("{0}, {0}", last.ty());
        self.mlir.push(format!(
            "%steps = arith.constant {steps} : index\n%one = arith.constant 1.0 : f32
%{}, %last_cell = scf.for %step = %c0 to %steps step %c1 iter_args(%{} = %{}, %{} = %{}) -> ({types}) {{",
            last.name, state.name, starts[0].name, cell.name, starts[1].name
        ));
        let slice = |graph: &mut Graph, whole: &Tensor, place: String, width: i64| {
            let ty = tensor_type(&[batch, width], "f32");
            graph.define(
                &[batch, width],
                &format!("tensor.extract_slice %{}{place} : {} to {ty}", whole.name, whole.ty()),
                "slice",
            )
        };
        let own =
            slice(self, &inputs, format!("[%step, 0, 0] [1, {batch}, {}] [1, 1, 1]", 4 * hidden), 4 * hidden);
        let recalled = self.product(&state, &recurrent);
        let gates = self.add(&recalled, &own);
        let [input, output, forget, new] = [0, 1, 2, 3].map(|it| {
            slice(self, &gates, format!("[0, {}] [{batch}, {hidden}] [1, 1]", it * hidden), hidden)
        });
        let body = format!(
            "{}; {}; g = tanh x3; k = mulf f x0; a = mulf i g; y = addf k a",
            sigmoid("i", "x1"),
            sigmoid("f", "x2")
        );
        let next_cell = self.each(&[&cell, &input, &forget, &new], &body, "cell");
        let next = self.each(
            &[&next_cell, &output],
            &format!("{}; c = tanh x0; y = mulf o c", sigmoid("o", "x1")),
            "state",
        );
        self.mlir.push(format!("scf.yield %{}, %{} : {types}\n}}", next.name, next_cell.name));
        // ONNX has one operator for all of that.
        self.onnx = vec![format!(
            "all, last = LSTM <hidden_size = {hidden}> ({}, {}, {})",
            x.name, given[0].name, given[1].name
        )];
        let axes = self.constant("int64[1] {0}");
        self.node(last, "Squeeze", &[&Tensor { name: "last".to_owned(), shape: Vec::new() }, &axes])
    }
}
