// What LLVM's C API cannot ask of a value, or do to it. `mod.rs` declares and documents each function.

#include "llvm-c/Core.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/NoFolder.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace {

// The bits of `ir::Flags`.
enum : uint16_t {
  NUW = 1, NSW = 1 << 1, EXACT = 1 << 2, DISJOINT = 1 << 3, NNEG = 1 << 4, SAMESIGN = 1 << 5,
  INBOUNDS = 1 << 6, NUSW = 1 << 7, NNAN = 1 << 9, NINF = 1 << 10, NSZ = 1 << 11, ARCP = 1 << 12,
  CONTRACT = 1 << 13, AFN = 1 << 14, REASSOC = 1 << 15,
};

struct Wide {
  uint64_t Low, High;
};

Wide wide(const APInt &Bits) { return {Bits.getRawData()[0], Bits.getNumWords() > 1 ? Bits.getRawData()[1] : 0}; }

struct Promises {
  Wide First, Last;
  bool HasRange, WellDefined, NotNull, Object;
  uint8_t TrailingZeros;
};

struct Stride {
  uint64_t Bytes;
  bool IsField;
};

std::optional<ConstantRange> rangeOf(const Value *V) {
  if (auto *A = dyn_cast<Argument>(V))
    return A->getRange();
  if (auto *Call = dyn_cast<CallBase>(V))
    if (auto Range = Call->getRange())
      return Range;
  if (auto *I = dyn_cast<Instruction>(V))
    if (auto *Range = I->getMetadata(LLVMContext::MD_range))
      return getConstantRangeFromMetadata(*Range);
  return std::nullopt;
}

// The variable or stack slot with an address of its own that has a byte at `Pointer`, if that is plain to see.
const Value *objectAround(const Value *Pointer, const DataLayout &Layout) {
  if (!Pointer->getType()->isPointerTy())
    return nullptr;
  APInt Offset(Layout.getIndexTypeSizeInBits(Pointer->getType()), 0);
  for (int Steps = 0; Steps < 8 && isa<GEPOperator>(Pointer); ++Steps) {
    if (!cast<GEPOperator>(Pointer)->accumulateConstantOffset(Layout, Offset))
      return nullptr;
    Pointer = cast<GEPOperator>(Pointer)->getPointerOperand();
  }
  std::optional<TypeSize> Size;
  if (auto *Slot = dyn_cast<AllocaInst>(Pointer); Slot && Slot->isStaticAlloca())
    Size = Slot->getAllocationSize(Layout);
  if (auto *Global = dyn_cast<GlobalVariable>(Pointer))
    if (!Global->isInterposable() && !Global->hasAtLeastLocalUnnamedAddr() && !Global->isAbsoluteSymbolRef() &&
        Global->getValueType()->isSized())
      Size = Layout.getTypeAllocSize(Global->getValueType());
  return Size && Offset.ult(Size->getKnownMinValue()) ? Pointer : nullptr;
}

void setFlags(Instruction *I, uint16_t Flags) {
  if (isa<OverflowingBinaryOperator, TruncInst>(I)) {
    I->setHasNoUnsignedWrap(Flags & NUW);
    I->setHasNoSignedWrap(Flags & NSW);
  } else if (isa<PossiblyExactOperator>(I)) {
    I->setIsExact(Flags & EXACT);
  } else if (auto *Or = dyn_cast<PossiblyDisjointInst>(I)) {
    Or->setIsDisjoint(Flags & DISJOINT);
  } else if (isa<PossiblyNonNegInst>(I)) {
    I->setNonNeg(Flags & NNEG);
  } else if (auto *Compare = dyn_cast<ICmpInst>(I)) {
    Compare->setSameSign(Flags & SAMESIGN);
  } else if (auto *Gep = dyn_cast<GetElementPtrInst>(I)) {
    auto None = GEPNoWrapFlags::none();
    Gep->setNoWrapFlags((Flags & INBOUNDS ? GEPNoWrapFlags::inBounds() : None) |
                        (Flags & NUSW ? GEPNoWrapFlags::noUnsignedSignedWrap() : None) |
                        (Flags & NUW ? GEPNoWrapFlags::noUnsignedWrap() : None));
  } else if (isa<FPMathOperator>(I)) {
    I->setHasNoNaNs(Flags & NNAN);
    I->setHasNoInfs(Flags & NINF);
    I->setHasNoSignedZeros(Flags & NSZ);
    I->setHasAllowReciprocal(Flags & ARCP);
    I->setHasAllowContract(Flags & CONTRACT);
    I->setHasApproxFunc(Flags & AFN);
    I->setHasAllowReassoc(Flags & REASSOC);
  }
}

unsigned opcodeOf(LLVMOpcode Code) {
  switch (Code) {
#define HANDLE_INST(Number, Name, Class) \
  case LLVM##Name:                       \
    return Instruction::Name;
#include "llvm/IR/Instruction.def"
  }
  return 0;
}

Value *create(IRBuilderBase &B, unsigned Opcode, unsigned Detail, Type *Ty, ArrayRef<Value *> Args) {
  if (Instruction::isBinaryOp(Opcode))
    return B.CreateBinOp(Instruction::BinaryOps(Opcode), Args[0], Args[1]);
  if (Instruction::isCast(Opcode))
    return B.Insert(CastInst::Create(Instruction::CastOps(Opcode), Args[0], Ty));
  switch (Opcode) {
  case Instruction::FNeg: return B.CreateFNeg(Args[0]);
  case Instruction::Freeze: return B.CreateFreeze(Args[0]);
  case Instruction::ICmp:
  case Instruction::FCmp: return B.CreateCmp(CmpInst::Predicate(Detail), Args[0], Args[1]);
  case Instruction::Select: return B.CreateSelect(Args[0], Args[1], Args[2]);
  case Instruction::ExtractElement: return B.CreateExtractElement(Args[0], Args[1]);
  case Instruction::InsertElement: return B.CreateInsertElement(Args[0], Args[1], Args[2]);
  case Instruction::ShuffleVector: return B.CreateShuffleVector(Args[0], Args[1], Args[2]);
  case Instruction::ExtractValue: return B.CreateExtractValue(Args[0], Detail);
  case Instruction::GetElementPtr: return B.CreateGEP(Ty, Args[0], Args[1]);
  default: return B.CreateIntrinsic(Ty, Detail, Args);
  }
}

} // namespace

extern "C" {

uint16_t eqfold_flags(const Value *V) {
  auto Bit = [](bool Set, uint16_t Flag) { return Set ? Flag : 0; };
  if (auto *O = dyn_cast<GEPOperator>(V))
    return Bit(O->isInBounds(), INBOUNDS) | Bit(O->hasNoUnsignedSignedWrap(), NUSW) | Bit(O->hasNoUnsignedWrap(), NUW);
  if (auto *O = dyn_cast<OverflowingBinaryOperator>(V))
    return Bit(O->hasNoUnsignedWrap(), NUW) | Bit(O->hasNoSignedWrap(), NSW);
  if (auto *O = dyn_cast<TruncInst>(V))
    return Bit(O->hasNoUnsignedWrap(), NUW) | Bit(O->hasNoSignedWrap(), NSW);
  if (auto *O = dyn_cast<ICmpInst>(V))
    return Bit(O->hasSameSign(), SAMESIGN);
  if (auto *O = dyn_cast<PossiblyExactOperator>(V))
    return Bit(O->isExact(), EXACT);
  if (auto *O = dyn_cast<PossiblyDisjointInst>(V))
    return Bit(O->isDisjoint(), DISJOINT);
  if (auto *O = dyn_cast<PossiblyNonNegInst>(V))
    return Bit(O->hasNonNeg(), NNEG);
  if (auto *O = dyn_cast<FPMathOperator>(V))
    return Bit(O->hasNoNaNs(), NNAN) | Bit(O->hasNoInfs(), NINF) | Bit(O->hasNoSignedZeros(), NSZ) |
           Bit(O->hasAllowReciprocal(), ARCP) | Bit(O->hasAllowContract(), CONTRACT) |
           Bit(O->hasApproxFunc(), AFN) | Bit(O->hasAllowReassoc(), REASSOC);
  return 0;
}

void eqfold_promises(const Value *V, Promises *Out) {
  if (auto Range = V->getType()->isIntOrIntVectorTy() ? rangeOf(V) : std::nullopt) {
    Out->HasRange = !Range->isEmptySet() && !Range->isFullSet();
    Out->First = wide(Range->getLower());
    Out->Last = wide(Range->getUpper() - 1);
  }
  if (auto *Load = dyn_cast<LoadInst>(V)) {
    if (!Load->hasMetadataOtherThanDebugLoc())
      return;
    Out->WellDefined = Load->hasMetadata(LLVMContext::MD_noundef);
    Out->NotNull = Load->getType()->isPtrOrPtrVectorTy() && Load->hasMetadata(LLVMContext::MD_nonnull);
  } else if (auto *A = dyn_cast<Argument>(V)) {
    Out->Object = A->getType()->isPointerTy() && A->getDereferenceableBytes();
    Out->WellDefined = Out->Object || A->hasAttribute(Attribute::NoUndef);
    Out->NotNull = A->hasAttribute(Attribute::NonNull);
    Out->TrailingZeros = A->getType()->isPointerTy() ? Log2(A->getParamAlign().valueOrOne()) : 0;
  } else if (auto *Call = dyn_cast<CallBase>(V)) {
    Out->Object = Call->getType()->isPointerTy() && Call->getRetDereferenceableBytes();
    Out->WellDefined = Out->Object || Call->hasRetAttr(Attribute::NoUndef);
    Out->NotNull = Call->hasRetAttr(Attribute::NonNull);
  } else if (isa<GlobalVariable, Function>(V)) {
    auto *Global = cast<GlobalValue>(V);
    Out->WellDefined = true;
    Out->TrailingZeros = isa<Function>(V) ? 0 : Log2(cast<GlobalVariable>(V)->getAlign().valueOrOne());
    Out->Object = !Global->hasExternalWeakLinkage() && !Global->isAbsoluteSymbolRef();
  } else if (auto *Slot = dyn_cast<AllocaInst>(V)) {
    Out->WellDefined = Out->Object = isa<ConstantInt>(Slot->getArraySize());
    Out->TrailingZeros = Log2(Slot->getAlign());
  }
}

bool eqfold_has_fine_print(const Value *V) {
  if (auto *Gep = dyn_cast<GEPOperator>(V))
    return Gep->getInRange().has_value();
  auto *Call = dyn_cast<CallBase>(V);
  auto *I = dyn_cast<Instruction>(V);
  return (Call && (Call->hasOperandBundles() || Call->isStrictFP() || Call->isMustTailCall())) ||
         (I && I->hasMetadata(LLVMContext::MD_fpmath));
}

bool eqfold_call_adds_poison(const CallBase *Call, const ConstantInt *Harmless) {
  if (Call->hasMetadata(LLVMContext::MD_range))
    return true;
  AttributeList All = Call->getAttributes();
  for (Attribute A : All.getRetAttrs()) {
    if (A.hasAttribute(Attribute::NoUndef))
      continue;
    if (!Harmless || !A.hasAttribute(Attribute::Range))
      return true;
    const APInt &Most = Harmless->getValue();
    if (!A.getRange().contains(ConstantRange::getNonEmpty(APInt::getZero(Most.getBitWidth()), Most + 1)))
      return true;
  }
  for (unsigned Index = 0; Index < Call->arg_size(); ++Index)
    for (Attribute A : All.getParamAttrs(Index))
      if (!A.hasAttribute(Attribute::NoUndef))
        return true;
  return false;
}

bool eqfold_constant_bits(const Value *V, Wide *Out) {
  if (auto *Int = dyn_cast<ConstantInt>(V))
    *Out = wide(Int->getValue());
  else if (auto *Float = dyn_cast<ConstantFP>(V))
    *Out = wide(Float->getValueAPF().bitcastToAPInt());
  else if (isa<ConstantPointerNull, ConstantAggregateZero>(V))
    *Out = {0, 0};
  else
    return false;
  return true;
}

bool eqfold_gep_strides(const User *Gep, const Module *M, Stride *Out) {
  const DataLayout &Layout = M->getDataLayout();
  for (auto Step = gep_type_begin(Gep), End = gep_type_end(Gep); Step != End; ++Step) {
    StructType *Struct = Step.getStructTypeOrNull();
    unsigned Field = Struct ? cast<Constant>(Step.getOperand())->getUniqueInteger().getZExtValue() : 0;
    if (Step.isVector() && !Layout.typeSizeEqualsStoreSize(Step.getIndexedType()))
      return false;
    TypeSize Bytes = Struct ? Layout.getStructLayout(Struct)->getElementOffset(Field) : Step.getSequentialElementStride(Layout);
    if (Bytes.isScalable())
      return false;
    *Out++ = {Bytes.getFixedValue(), Struct != nullptr};
  }
  return true;
}

bool eqfold_in_different_objects(const Module *M, const Value *A, const Value *B) {
  const Value *First = objectAround(A, M->getDataLayout()), *Second = objectAround(B, M->getDataLayout());
  // Two slots share their memory if their lifetimes allow it.
  auto MayBeReused = [](const Value *V) {
    return isa<AllocaInst>(V) && (V->hasNUsesOrMore(64) || any_of(V->users(), IsaPred<LifetimeIntrinsic>));
  };
  return First && Second && First != Second && !(MayBeReused(First) && MayBeReused(Second));
}

unsigned eqfold_pointer_bits(const Module *M, unsigned Space) {
  const DataLayout &Layout = M->getDataLayout();
  return Layout.hasUnstableRepresentation(Space) || Layout.hasExternalState(Space) ? 0 : Layout.getIndexSizeInBits(Space);
}

unsigned eqfold_instruction_count(const Function *F) {
  unsigned Count = 0;
  for (const BasicBlock &Block : *F)
    Count += Block.size();
  return Count;
}

bool eqfold_flushes_denormals(const Function *F) {
  return F->getDenormalMode(APFloat::IEEEsingle()) != DenormalMode::getIEEE() ||
         F->getDenormalMode(APFloat::IEEEdouble()) != DenormalMode::getIEEE();
}

Value *eqfold_create(Instruction *Before, LLVMOpcode Code, unsigned Detail, uint16_t Flags, Type *Ty,
                     Value *const *Args, size_t Count) {
  IRBuilder<NoFolder> Builder(Before);
  Builder.SetCurrentDebugLocation(Before->getDebugLoc());
  Value *Made = create(Builder, opcodeOf(Code), Detail, Ty, {Args, Count});
  setFlags(cast<Instruction>(Made), Flags);
  return Made;
}

Constant *eqfold_as_expression(const Instruction *I, Constant *const *Args) {
  ArrayRef<Constant *> Operands(Args, I->getNumOperands());
  if (auto *Gep = dyn_cast<GEPOperator>(I))
    return ConstantExpr::getGetElementPtr(Gep->getSourceElementType(), Args[0], Operands.drop_front(), Gep->getNoWrapFlags());
  if (I->isCast() && ConstantExpr::isSupportedCastOp(I->getOpcode()))
    return ConstantExpr::getCast(I->getOpcode(), Args[0], I->getType());
  if (I->isBinaryOp() && ConstantExpr::isSupportedBinOp(I->getOpcode()))
    return ConstantExpr::get(I->getOpcode(), Args[0], Args[1]);
  return nullptr;
}

bool eqfold_takes_variable(const Instruction *I, unsigned Operand) {
  return !isa<PHINode>(I) && !I->isEHPad() && canReplaceOperandWithVariable(I, Operand);
}

Instruction *eqfold_point_after(Value *V, Function *F) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I)
    return &*F->getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  if (auto *Invoke = dyn_cast<InvokeInst>(I); Invoke && !Invoke->getNormalDest()->getSinglePredecessor())
    return nullptr;
  auto Point = I->getInsertionPointAfterDef();
  return Point ? &**Point : nullptr;
}

void eqfold_inherit(Instruction *Fresh, Instruction *Old) {
  Fresh->takeName(Old);
  if (isa<SelectInst>(Fresh) && isa<SelectInst>(Old) && Fresh->getOperand(0) == Old->getOperand(0))
    Fresh->copyMetadata(*Old, {LLVMContext::MD_prof, LLVMContext::MD_unpredictable});
}

void eqfold_delete_dead(Instruction *const *Suspects, size_t Count) {
  SmallVector<WeakVH> Pending(Suspects, Suspects + Count);
  while (!Pending.empty()) {
    auto *I = cast_or_null<Instruction>(Pending.pop_back_val());
    if (auto *Phi = dyn_cast_or_null<PHINode>(I); Phi && !Phi->use_empty()) {
      // A phi that only feeds its own next value.
      auto *Next = Phi->hasOneUse() ? cast<Instruction>(Phi->user_back()) : nullptr;
      if (!Next || !Next->hasOneUse() || Next->user_back() != Phi || !wouldInstructionBeTriviallyDead(Next))
        continue;
      Phi->replaceAllUsesWith(PoisonValue::get(Phi->getType()));
    }
    if (!I || !isInstructionTriviallyDead(I))
      continue;
    salvageDebugInfo(*I);
    for (Value *Operand : I->operands())
      if (isa<Instruction>(Operand))
        Pending.emplace_back(Operand);
    I->eraseFromParent();
  }
}
}
