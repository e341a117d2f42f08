//! What each op does to a value.

use crate::record::{Op, Outline, Shape};
use crate::value::{Value, number};

/// The shape that a folding op leaves, or `None` where the types do not fit.
pub fn fit(before: Shape, op: Op, written: Shape) -> Option<Shape> {
    use Shape::{List, NotFinite, Null, Number, Object, Text, Unset};
    match (op, before, written) {
        (Op::Append, Unset | Null | List, _) | (Op::Add, Unset | Null | List, List) => Some(List),
        (Op::Merge, Unset | Null | Object, Object) => Some(Object),
        (Op::Add, Unset | Null | Number | NotFinite, Number | NotFinite) => Some(Number),
        (Op::Add, Unset | Null | Text | NotFinite, Text) | (Op::Add, Text, NotFinite) => Some(Text),
        _ => None,
    }
}

/// Applies one accepted write. For a `reduce`, `written` is its result.
pub fn apply(field: &mut Option<Value>, op: Op, written: Option<Value>) {
    let shape = fit(Outline::of(field.as_ref()).shape, op, Outline::of(written.as_ref()).shape);
    match (shape, field.as_mut(), written) {
        (Some(Shape::List), Some(Value::Array(items)), Some(Value::Array(more))) => items.extend(more),
        (Some(Shape::List), Some(Value::Array(items)), item) => items.extend(item),
        (Some(Shape::List), _, Some(item)) if !item.is_array() => *field = Some(Value::Array(vec![item])),
        (Some(Shape::Object), Some(Value::Object(members)), Some(Value::Object(more))) => members.extend(more),
        (Some(Shape::Text), Some(Value::String(text)), Some(Value::String(more))) => text.push_str(&more),
        (Some(Shape::Number), Some(total), Some(more)) => *total = number::sum(total, &more).unwrap_or(more),
        (_, _, written) => *field = written.filter(|_| op != Op::Delete),
    }
}

/// Whether a write that gave its field `version` came after `base` was read. The version check refuses on this.
#[inline]
pub fn changed_since(base: u64, version: u64) -> bool {
    version > base
}
