//! What would help a nest that is left alone.

/// Words of an obstacle, and the advice. The first that fits counts.
const ADVICE: [(&str, &str); 15] = [
    ("a pointer that is read from", "use one flat array, or choose the rows by the loops' counters alone"),
    ("change in memory", "copy the bound to a local variable"),
    ("a division by a variable", "loop over the quotient and the remainder, and not with `collapse`"),
    ("bound depends on data", "loop to a bound that is known before the nest, and test the data inside"),
    ("depends on data", "gather that data in a loop of its own"),
    ("whose effects", "move the call out, or define the function in this file so that it can be inlined"),
    ("calls through a pointer", "call the function by its name"),
    ("left early", "move the exit to an inner loop, or out of the nest"),
    ("`assert`", "check in front of the loops, or build with `-DNDEBUG`"),
    ("as a whole", "assign the members or the cells one by one"),
    ("complex numbers", "spell out the real and the imaginary part"),
    ("might change", "compute the subscripts in a loop of their own, or copy the value to a local variable"),
    ("OpenMP construct", "the nests inside the construct are listed on their own"),
    ("budget", "split the nest, or write its script"),
    ("no tiles, threads or vectors", "the cost model expects no gain, but a script overrides it"),
];

pub fn advice(obstacle: &str) -> Option<&'static str> {
    ADVICE.iter().find(|it| obstacle.contains(it.0)).map(|it| it.1)
}
