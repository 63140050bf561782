// nanobind's class_, but quick to compile. That makes new code for each pair of a struct and a
// field's type. Here all fields of one type share theirs.
#pragma once

#include <nanobind/nanobind.h>

#include <utility>

namespace popgeom::bindings {

namespace nb = nanobind;

// A field of any struct. Its member pointer is cast back to the true struct's before it is used.
template <class Value>
struct Field {
  struct AnyStruct {};
  using Member = Value AnyStruct::*;

  Value& (*find)(nb::handle self, Member member);
  Member member;

  template <class Struct>
  static Value& find_in(nb::handle self, Member erased) {
    return nb::cast<Struct&>(self).*reinterpret_cast<Value Struct::*>(erased);
  }

  auto getter() const {
    return [*this](nb::handle self) -> const Value& { return find(self, member); };
  }

  NB_NOINLINE void bind_ro(nb::handle type, const char* name) const {
    nb::borrow<nb::class_<AnyStruct>>(type).def_prop_ro(name, getter());
  }

  NB_NOINLINE void bind_rw(nb::handle type, const char* name) const {
    nb::borrow<nb::class_<AnyStruct>>(type).def_prop_rw(
        name, getter(),
        [*this](nb::handle self, const Value& value) { find(self, member) = value; });
  }
};

template <class Struct, class... Bases>
class Class {
 public:
  Class(nb::module_& module, const char* name) : type_(module, name) {}

  template <class Value, class Owner>
  Class& def_ro(const char* name, Value Owner::* member) {
    field<Value>(member).bind_ro(type_, name);
    return *this;
  }

  template <class Value, class Owner>
  Class& def_rw(const char* name, Value Owner::* member) {
    field<Value>(member).bind_rw(type_, name);
    return *this;
  }

  template <class... Arguments>
  Class& def(Arguments&&... arguments) {
    type_.def(std::forward<Arguments>(arguments)...);
    return *this;
  }

  template <class Getter>
  Class& def_prop_ro(const char* name, Getter getter) {
    type_.def_prop_ro(name, getter);
    return *this;
  }

 private:
  template <class Value>
  static Field<Value> field(Value Struct::* member) {
    return {Field<Value>::template find_in<Struct>,
            reinterpret_cast<typename Field<Value>::Member>(member)};
  }

  nb::class_<Struct, Bases...> type_;
};

}  // namespace popgeom::bindings
