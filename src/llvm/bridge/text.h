#pragma once

#include "llvm/ADT/StringRef.h"

// Bytes that are lent across the border between Rust and C++.
struct Text {
  const char *Start;
  size_t Length;
  operator llvm::StringRef() const { return {Start, Length}; }
};
