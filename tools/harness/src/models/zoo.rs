//! The benchmark's models.

use super::graph::{BATCH, Graph, Model, Tensor};

#[derive(Clone, Copy)]
pub struct Scale {
    /// Small inputs and few layers, for tests.
    pub is_quick: bool,
    /// Whether each operation has all fast-math flags.
    pub is_fast_math: bool,
}

impl Scale {
    fn graph(self) -> Graph {
        let mut graph = Graph::default();
        graph.flags = if self.is_fast_math { "fastmath<fast>" } else { "" };
        graph
    }

    fn pick(self, full: i64, quick: i64) -> i64 {
        if self.is_quick { quick } else { full }
    }
}

pub fn all(scale: Scale) -> Vec<Model> {
    vec![resnet(scale), transformer(scale, 1), mobilenet(scale), unet(scale), lstm(scale), classifier(scale)]
}

fn normalized(
    graph: &mut Graph,
    name: String,
    x: &Tensor,
    channels: Option<i64>,
    [size, stride]: [i64; 2],
) -> Tensor {
    graph.scope = name;
    let x = graph.convolution(x, channels, size, stride);
    graph.batch_norm(&x)
}

/// The stem of ResNet-18, and a block of each of its first two stages.
fn resnet(scale: Scale) -> Model {
    let (mut graph, side, width) = (scale.graph(), scale.pick(224, 48), scale.pick(64, 16));
    let x = graph.argument(&[1, 3, side, side], [-1.0, 1.0], false);
    let x = normalized(&mut graph, "stem".to_owned(), &x, Some(width), [7, 2]);
    let x = graph.relu(&x);
    let mut x = graph.max_pool(&x, 3);
    for stride in [1, 2] {
        let (name, channels) = (|part: &str| format!("stage{stride}.{part}"), Some(width * stride));
        let y = normalized(&mut graph, name("a"), &x, channels, [3, stride]);
        let y = graph.relu(&y);
        let y = normalized(&mut graph, name("b"), &y, channels, [3, 1]);
        let shortcut =
            if stride == 1 { x } else { normalized(&mut graph, name("shortcut"), &x, channels, [1, stride]) };
        let sum = graph.add(&y, &shortcut);
        x = graph.relu(&sum);
    }
    let result = graph.average_pool(&x, 2);
    graph.finish("resnet", &result)
}

/// Layers of BERT's size, behind a table of tokens.
pub fn transformer(scale: Scale, layers: usize) -> Model {
    let (mut graph, tokens, heads, depth) =
        (scale.graph(), scale.pick(128, 24), scale.pick(12, 3), scale.pick(64, 16));
    graph.scope = "embedding".to_owned();
    let (words, width) = (graph.embedding(tokens, scale.pick(8192, 50), heads * depth), heads * depth);
    let places = graph.weights(&[tokens, width], 4);
    let mut x = graph.add(&words, &places);
    for layer in 0..layers {
        let enter = |graph: &mut Graph, part: &str| graph.scope = format!("layer{layer}.{part}");
        enter(&mut graph, "norm1");
        let normal = graph.layer_norm(&x);
        let [queries, keys, values] =
            [("query", [1, 0, 2]), ("key", [1, 2, 0]), ("value", [1, 0, 2])].map(|(part, order)| {
                enter(&mut graph, part);
                let y = graph.linear(&normal, width);
                let y = graph.reshape(&y, &[tokens, heads, depth], "[[0], [1, 2]]");
                graph.transpose(&y, &order)
            });
        enter(&mut graph, "scores");
        let y = graph.product(&queries, &keys);
        let y = graph.scaled(&y, (depth as f32).sqrt().recip());
        let y = graph.softmax(&y);
        enter(&mut graph, "context");
        let y = graph.product(&y, &values);
        let y = graph.transpose(&y, &[1, 0, 2]);
        let y = graph.reshape(&y, &[tokens, width], "[[0], [1, 2]]");
        enter(&mut graph, "output");
        let y = graph.linear(&y, width);
        x = graph.add(&y, &x);
        enter(&mut graph, "norm2");
        let y = graph.layer_norm(&x);
        enter(&mut graph, "up");
        let y = graph.linear(&y, 4 * width);
        let y = graph.gelu(&y);
        enter(&mut graph, "down");
        let y = graph.linear(&y, width);
        x = graph.add(&y, &x);
    }
    graph.finish("transformer", &x)
}

/// MobileNetV2 (Sandler et al., CVPR 2018).
fn mobilenet(scale: Scale) -> Model {
    // Expansion, channels, blocks and the first stride.
    const STAGES: [[i64; 4]; 7] = [
        [1, 16, 1, 1],
        [6, 24, 2, 2],
        [6, 32, 3, 2],
        [6, 64, 4, 2],
        [6, 96, 3, 1],
        [6, 160, 3, 2],
        [6, 320, 1, 1],
    ];
    let (mut graph, side) = (scale.graph(), scale.pick(224, 28));
    let x = graph.argument(&[1, 3, side, side], [-1.0, 1.0], false);
    let x = normalized(&mut graph, "stem".to_owned(), &x, Some(32), [3, 2]);
    let mut x = graph.relu6(&x);
    for (stage, [expansion, channels, blocks, stride]) in
        STAGES.into_iter().enumerate().take(scale.pick(7, 2) as usize)
    {
        for block in 0..blocks {
            let (name, mut y) = (|part: &str| format!("stage{stage}.{block}.{part}"), x.clone());
            if expansion > 1 {
                y = normalized(&mut graph, name("expand"), &y, Some(expansion * x.shape[1]), [1, 1]);
                y = graph.relu6(&y);
            }
            y = normalized(&mut graph, name("filter"), &y, None, [3, if block == 0 { stride } else { 1 }]);
            y = graph.relu6(&y);
            y = normalized(&mut graph, name("project"), &y, Some(channels), [1, 1]);
            x = if y.shape == x.shape { graph.add(&y, &x) } else { y };
        }
    }
    let width = scale.pick(1280, 64);
    let x = normalized(&mut graph, "head".to_owned(), &x, Some(width), [1, 1]);
    let x = graph.relu6(&x);
    let x = graph.average_pool(&x, 7);
    let x = graph.reshape(&x, &[1, width], "[[0], [1, 2, 3]]");
    let result = graph.linear(&x, scale.pick(1000, 10));
    graph.finish("mobilenet", &result)
}

/// A U-Net (Ronneberger et al., MICCAI 2015) with padded convolutions.
fn unet(scale: Scale) -> Model {
    let (mut graph, side, levels) = (scale.graph(), scale.pick(128, 20), scale.pick(3, 1));
    let twice = |graph: &mut Graph, name: String, x: Tensor, channels: i64| {
        ["a", "b"].into_iter().fold(x, |x, part| {
            let y = normalized(graph, format!("{name}.{part}"), &x, Some(channels), [3, 1]);
            graph.relu(&y)
        })
    };
    let (mut x, mut skipped) = (graph.argument(&[1, 3, side, side], [-1.0, 1.0], false), Vec::new());
    for level in 0..levels {
        let y = twice(&mut graph, format!("down{level}"), x, 16 << level);
        x = graph.max_pool(&y, 2);
        skipped.push(y);
    }
    x = twice(&mut graph, "bottom".to_owned(), x, 16 << levels);
    for (level, other) in skipped.iter().enumerate().rev() {
        let joined = graph.upsample_and_join(&x, other);
        x = twice(&mut graph, format!("up{level}"), joined, other.shape[1]);
    }
    let result = graph.convolution(&x, Some(2), 1, 1);
    graph.finish("unet", &result)
}

fn lstm(scale: Scale) -> Model {
    let (mut graph, width) = (scale.graph(), scale.pick(256, 32));
    graph.scope = "lstm".to_owned();
    let x = graph.argument(&[scale.pick(64, 5), 16, width], [-1.0, 1.0], false);
    let x = graph.lstm(&x, width);
    graph.scope = "head".to_owned();
    let result = graph.linear(&x, 64);
    graph.finish("lstm", &result)
}

/// For small images, in batches of any size.
fn classifier(scale: Scale) -> Model {
    let (mut graph, side) = (scale.graph(), scale.pick(32, 8));
    graph.batch = scale.pick(20, 5);
    let mut x = graph.argument(&[BATCH, 3, side, side], [-1.0, 1.0], false);
    for level in 0..scale.pick(3, 2) {
        let y = normalized(&mut graph, format!("features{level}"), &x, Some(32 << level), [3, 1]);
        let y = graph.relu(&y);
        x = graph.max_pool(&y, 2);
    }
    graph.scope = "hidden".to_owned();
    let x = graph.reshape(&x, &[BATCH, x.shape[1..].iter().product()], "[[0], [1, 2, 3]]");
    let x = graph.linear(&x, 256);
    let x = graph.relu(&x);
    graph.scope = "classes".to_owned();
    let x = graph.linear(&x, 10);
    let result = graph.softmax(&x);
    graph.finish("classifier", &result)
}
