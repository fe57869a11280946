// JSON that is put together as text: each of LLVM's objects takes kilobytes, and a source has millions of
// nodes.

#pragma once

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

struct Json;
using List = std::vector<Json>;
using Record = std::vector<std::pair<const char *, Json>>;

struct Json {
  std::string text;

  template <class Scalar, class = std::enable_if_t<std::is_scalar_v<Scalar>>> Json(Scalar scalar) {
    llvm::raw_string_ostream(text) << llvm::json::Value(scalar);
  }
  Json(llvm::StringRef string) {
    llvm::raw_string_ostream(text) << llvm::json::Value(llvm::json::fixUTF8(string));
  }
  Json(const std::string &string) : Json(llvm::StringRef(string)) {}
  Json(const List &items) : text("[") {
    llvm::ListSeparator comma(",");
    for (const Json &item : items)
      text.append(llvm::StringRef(comma)).append(item.text);
    text += "]";
  }
  Json(const Record &fields) : text("{") {
    llvm::ListSeparator comma(",");
    for (auto &[key, value] : fields)
      text.append(llvm::StringRef(comma)).append(Json(key).text).append(":").append(value.text);
    text += "}";
  }
};

template <class... Items> List list(Items &&...items) {
  List all;
  (all.emplace_back(std::forward<Items>(items)), ...);
  return all;
}

// A variant of an enumeration, as serde spells it.
template <class... Fields> Json node(const char *tag, Fields &&...fields) {
  List all = list(std::forward<Fields>(fields)...);
  return all.empty() ? Json(tag) : Json(Record{{tag, all.size() == 1 ? all[0] : Json(all)}});
}
