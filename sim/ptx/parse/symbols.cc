#include "sim/ptx/parse/symbols.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {
namespace {

// Names that are numbered in a row get buckets in a row, which suits the cache.
uint32_t Hash(std::string_view name) {
  uint32_t hash = 0;
  for (const unsigned char c : name) hash = hash * 131 + c;
  return hash;
}

}  // namespace

bool SymbolTable::Shelf::Push(Entry entry) {
  entry.hash = Hash(entry.name);
  for (uint32_t i = buckets_[Bucket(entry.hash)];
       i != kNone && entries_[i].depth == entry.depth; i = entries_[i].older) {
    if (entries_[i].hash == entry.hash && entries_[i].name == entry.name)
      return false;
  }
  entries_.push_back(entry);
  auto unlinked = static_cast<uint32_t>(entries_.size() - 1);
  if (2 * entries_.size() > buckets_.size()) {
    buckets_.assign(4 * buckets_.size(), kNone);
    unlinked = 0;
  }
  for (uint32_t i = unlinked; i < entries_.size(); ++i) {
    entries_[i].older = std::exchange(buckets_[Bucket(entries_[i].hash)], i);
  }
  return true;
}

void SymbolTable::Shelf::PopTo(size_t size) {
  for (; entries_.size() > size; entries_.pop_back()) {
    buckets_[Bucket(entries_.back().hash)] = entries_.back().older;
  }
}

const SymbolTable::Shelf::Entry* SymbolTable::Shelf::Find(
    std::string_view name, uint64_t number) const {
  const uint32_t hash = Hash(name);
  for (uint32_t i = buckets_[Bucket(hash)]; i != kNone; i = entries_[i].older) {
    const Entry& entry = entries_[i];
    if (entry.hash == hash && number < entry.count && entry.name == name)
      return &entry;
  }
  return nullptr;
}

void SymbolTable::OpenScope() {
  scopes_.push_back(
      {names_.size(), ranges_.size(), labels_.size(), label_uses_.size()});
}

std::optional<SymbolTable::LabelUse> SymbolTable::CloseScope() {
  const Scope scope = scopes_.back();
  if (labels_.size() > scope.labels) {
    size_t unresolved = scope.label_uses;
    for (size_t i = scope.label_uses; i < label_uses_.size(); ++i) {
      const Shelf::Entry* label = labels_.Find(label_uses_[i].name);
      if (label != nullptr && label->depth == depth()) {
        *label_uses_[i].target = label->symbol.index;
      } else {
        label_uses_[unresolved++] = label_uses_[i];
      }
    }
    label_uses_.resize(unresolved);
  }
  names_.PopTo(scope.names);
  ranges_.PopTo(scope.ranges);
  labels_.PopTo(scope.labels);
  scopes_.pop_back();
  if (scopes_.empty() && !label_uses_.empty()) return label_uses_.front();
  return std::nullopt;
}

bool SymbolTable::Declare(std::string_view name, const Symbol& symbol) {
  return names_.Push({name, symbol, 1, static_cast<uint32_t>(depth())});
}

bool SymbolTable::DeclareRange(std::string_view prefix, uint32_t count,
                               const Symbol& first) {
  return ranges_.Push({prefix, first, count, static_cast<uint32_t>(depth())});
}

bool SymbolTable::DefineLabel(std::string_view name, uint32_t instruction) {
  const Symbol label{.kind = OperandKind::kLabel, .index = instruction};
  return labels_.Push({name, label, 1, static_cast<uint32_t>(depth())});
}

std::optional<Symbol> SymbolTable::Find(std::string_view name) const {
  const Shelf::Entry* named = names_.Find(name);
  // No range has more members than this many digits can number.
  constexpr size_t kMaxDigits = 9;
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  if (digits < name.size() && name.size() - digits <= kMaxDigits) {
    uint32_t number = 0;
    for (const char c : name.substr(digits)) number = number * 10 + (c - '0');
    const Shelf::Entry* range = ranges_.Find(name.substr(0, digits), number);
    if (range != nullptr && (named == nullptr || range->depth > named->depth)) {
      Symbol member = range->symbol;
      member.index += number;
      return member;
    }
  }
  if (named == nullptr) return std::nullopt;
  return named->symbol;
}

}  // namespace mgpu::sim::ptx
