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
