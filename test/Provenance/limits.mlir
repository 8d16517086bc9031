// Depth is bounded: what is within a limit verifies, and the rest is an error.

// RUN: awk -v what=frames -v n=1024 -f %S/Inputs/deep.awk \
// RUN:   | etymon-opt --etymon-attach-provenance --etymon-verify-provenance | FileCheck %s --check-prefix=FITS
// RUN: awk -v what=sources -v n=256 -f %S/Inputs/deep.awk \
// RUN:   | etymon-opt --etymon-attach-provenance --etymon-verify-provenance | FileCheck %s --check-prefix=FITS
// RUN: awk -v what=names -v n=1000 -f %S/Inputs/deep.awk \
// RUN:   | etymon-opt --etymon-attach-provenance --etymon-verify-provenance | FileCheck %s --check-prefix=FITS
// FITS: arith.constant 0 : i32

// RUN: awk -v what=frames -v n=1025 -f %S/Inputs/deep.awk \
// RUN:   | not etymon-opt --etymon-attach-provenance 2>&1 | FileCheck %s --check-prefix=FRAMES
// FRAMES: error: malformed fx.meta {{.*}} 'stack_trace' has more than 1024 frames

// RUN: awk -v what=sources -v n=257 -f %S/Inputs/deep.awk \
// RUN:   | not etymon-opt --etymon-attach-provenance 2>&1 | FileCheck %s --check-prefix=SOURCES
// SOURCES: error: malformed fx.meta {{.*}} 'from_node' is nested more than 256 deep

// RUN: awk -v what=names -v n=3000 -f %S/Inputs/deep.awk \
// RUN:   | not etymon-opt --etymon-attach-provenance 2>&1 | FileCheck %s --check-prefix=NAMES
// NAMES: error: malformed provenance {{.*}} it is nested more than 2048 deep
