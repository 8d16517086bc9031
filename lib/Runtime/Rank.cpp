//===- Rank.cpp - The places of elements in sorted rows -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Runtime/Runtime.h"

#include <algorithm>
#include <cmath>
#include <tuple>

using namespace etymon::runtime;

namespace {
template <typename Key>
struct Rows {
  const Key *values;
  const int32_t *tags;
  int32_t *places;
  int64_t size;
};
} // namespace

template <typename Key>
static void rankRows(int64_t begin, int64_t end, void *data) {
  auto [values, tags, places, size] = *static_cast<Rows<Key> *>(data);
  struct Entry {
    Key value;
    int32_t tag, index;
    bool operator<(const Entry &other) const {
      return std::tie(value, tag) < std::tie(other.value, other.tag);
    }
  };
  std::vector<Entry> entries;
  for (int64_t first = begin * size; first < end * size; first += size) {
    entries.clear();
    // A NaN is before nothing, and nothing is before it.
    for (int32_t index = 0; index < size; ++index) {
      places[first + index] = 0;
      if (!std::isnan(values[first + index]))
        entries.push_back({values[first + index], tags[first + index], index});
    }
    std::sort(entries.begin(), entries.end());
    for (size_t at = 0, place = 0; at < entries.size(); ++at) {
      place = entries[place] < entries[at] ? at : place;
      places[first + entries[at].index] = int32_t(place);
    }
  }
}

template <typename Key>
static void rankAll(const void *values, const int32_t *tags, int32_t *places,
                    int64_t rows, int64_t size) {
  Rows<Key> all = {static_cast<const Key *>(values), tags, places, size};
  parallelFor(rankRows<Key>, 0, rows, &all);
}

void etymon::runtime::rank(const void *values, const int32_t *tags,
                           int32_t *places, int64_t rows, int64_t size,
                           int64_t keyType) {
  auto *run = KeyType(keyType) == KeyType::Float32 ? rankAll<float>
              : KeyType(keyType) == KeyType::Int32 ? rankAll<int32_t>
                                                   : rankAll<int64_t>;
  run(values, tags, places, rows, size);
}
