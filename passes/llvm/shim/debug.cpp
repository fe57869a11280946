// Debug information for new code. The C API can only add to a compile unit that it has made itself.

#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"

using namespace llvm;

extern "C" {

void kilnEraseMetadata(Module &module, const char *name) {
  if (NamedMDNode *found = module.getNamedMetadata(name))
    module.eraseNamedMetadata(found);
}

void kilnAdoptLines(Function &helper, Function &model, const char *suffix) {
  DISubprogram *owner = model.getSubprogram(), *old = helper.getSubprogram();
  if (!owner || !old) {
    stripDebugInfo(helper);
    return;
  }
  DIBuilder builder(*helper.getParent(), /*AllowUnresolved=*/false, owner->getUnit());
  DIFile *file = owner->getFile();
  DISubprogram *own = builder.createFunction(
      file, (owner->getName() + suffix).str(), "", file, old->getLine(),
      builder.createSubroutineType(builder.getOrCreateTypeArray({})), old->getLine(), DINode::FlagZero,
      DISubprogram::SPFlagDefinition | DISubprogram::SPFlagLocalToUnit | DISubprogram::SPFlagOptimized);
  builder.finalizeSubprogram(own);
  helper.setSubprogram(own);

  auto moved = [&](DILocation *from) {
    if (!from || from->getLine() == 0)
      return DILocation::get(own->getContext(), 0, 0, own);
    DILocalScope *scope = own;
    // A body may come from an `#include`, or follow a `#line`.
    if (sys::path::filename(from->getFilename()) != sys::path::filename(file->getFilename())) {
      SmallString<128> path(from->getDirectory());
      sys::path::append(path, from->getFilename());
      scope = builder.createLexicalBlockFile(own, builder.createFile(path, owner->getUnit()->getDirectory()));
    }
    return DILocation::get(own->getContext(), from->getLine(), from->getColumn(), scope);
  };
  for (Instruction &instruction : instructions(helper)) {
    instruction.setDebugLoc(moved(instruction.getDebugLoc().get()));
    updateLoopMetadataDebugLocations(instruction, [&](Metadata *part) -> Metadata * {
      auto *location = dyn_cast_or_null<DILocation>(part);
      return location ? moved(location) : part;
    });
  }
}
}
