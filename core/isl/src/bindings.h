// What `build.rs` makes bindings of.

#include <isl/aff.h>
#include <isl/ast.h>
#include <isl/ast_build.h>
#include <isl/id.h>
#include <isl/ilp.h>
#include <isl/map.h>
#include <isl/options.h>
#include <isl/schedule.h>
#include <isl/schedule_node.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/union_set.h>
#include <isl/val.h>

// isl keeps this one in a private header.
int isl_ctx_next_operation(isl_ctx *context);

// meter.c
void kiln_meter_attach(isl_ctx *context);
void kiln_meter_detach(isl_ctx *context);
