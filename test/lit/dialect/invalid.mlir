// RUN: %opt %s --split-input-file --verify-diagnostics

module attributes {clay.script = #clay.script<
  fuse([0])
  // expected-error @below {{did you mean `tile`?}}
  tlie(S0, [i], [32])
>} {}

// -----
// expected-error @below {{`fuse` takes 1 argument, not 2}}
module attributes {clay.script = #clay.script<fuse([0], 1)>} {}

// -----
// expected-error @below {{`factor` of `unroll` must be an integer}}
module attributes {clay.script = #clay.script<unroll([0], [4])>} {}

// -----
// expected-error @below {{beyond the limit of 2^40}}
module attributes {clay.script = #clay.script<unroll([0], 9000000000000)>} {}

// -----
// expected-error @below {{expected integer value}}
module attributes {clay.script = #clay.script<fuse([[0]])>} {}

// -----
// expected-error @below {{in the IR, a directive has no `;`}}
module attributes {clay.script = #clay.script<fuse([0]);>} {}

// -----
// expected-error @below {{`clay.script` must be a `#clay.script<...>`}}
module attributes {clay.script = "fuse([0]);"} {}

// -----
// expected-error @below {{`clay.scirpt` is not `clay.script`}}
module attributes {clay.scirpt = #clay.script<>} {}

// -----
// expected-error @below {{`clay.name` must be a string}}
module attributes {clay.name = 1} {}

// -----
// expected-error @below {{not valid UTF-8}}
module attributes {clay.script = #clay.script<note "\CF">} {}

// -----
// expected-error @below {{not valid UTF-8}}
module attributes {clay.script = #clay.script<fingerprint "\CF">} {}

// -----
// expected-error @below {{not valid UTF-8}}
module attributes {clay.script = #clay.script<fuse([0]) "\CF">} {}

// -----
// expected-error @below {{not valid UTF-8}}
module attributes {clay.script = #clay.script<x = add_array("\CF")>} {}

// -----
// expected-error @below {{`S0:1.e+5` is malformed}}
module attributes {clay.script = #clay.script<reverse(S0:1.e+5)>} {}

// -----
// expected-error @below {{`S0:1.k$x` is malformed}}
module attributes {clay.script = #clay.script<reverse(S0:1.k$x)>} {}

// -----
// expected-error @below {{`S0:-1` is malformed}}
module attributes {test.part = #clay.name<S0:-1>} {}

// -----
// expected-error @below {{`true` is not a name}}
module attributes {test.part = #clay.name<true>} {}

// -----
// expected-error @below {{at most four groups}}
module attributes {test.part = #clay.constraint<{1|2|3|4|5}>} {}
