use crate::Aabb;

/// Why an edit was refused. Whatever returns one has changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number is NaN, infinite or too large. The text names it.
    #[error("{0} is NaN, infinite or beyond ±1e30")]
    NotFinite(&'static str),
    /// A size is below zero. The text names it.
    #[error("{0} is negative")]
    Negative(&'static str),
    /// A value breaks a rule, which the text states.
    #[error("{0}")]
    Invalid(&'static str),
    /// The handle's item was removed, or belongs elsewhere.
    #[error("the handle is stale: its item was removed, or belongs to another index or scene")]
    StaleHandle,
    /// The edit would make a group hold itself.
    #[error("a group cannot contain, instance or be masked by itself")]
    Cycle,
}

/// The largest size of any number that a scene takes.
pub const MAX_COORDINATE: f64 = 1e30;

/// Refuses NaN and numbers whose products would overflow.
pub(crate) fn finite(
    what: &'static str,
    values: impl IntoIterator<Item = f64>,
) -> Result<(), Error> {
    values.into_iter().all(is_in_range).then_some(()).ok_or(Error::NotFinite(what))
}

#[inline]
pub(crate) fn is_in_range(value: f64) -> bool {
    value.abs() <= MAX_COORDINATE
}

/// Refuses what [`finite`] does, and negative numbers.
pub(crate) fn size(what: &'static str, value: f64) -> Result<(), Error> {
    finite(what, [value])?;
    (value >= 0.0).then_some(()).ok_or(Error::Negative(what))
}

/// As [`finite`], but [`Aabb::EMPTY`] is ordinary.
pub(crate) fn finite_box(what: &'static str, aabb: Aabb) -> Result<(), Error> {
    if aabb == Aabb::EMPTY { Ok(()) } else { finite(what, <[f64; 4]>::from(aabb)) }
}

/// As [`finite`], for a transform.
pub(crate) fn finite_transform(transform: kurbo::Affine) -> Result<(), Error> {
    finite("a transform", transform.as_coeffs())
}
