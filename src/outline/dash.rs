use super::flatten::Sample;
use crate::style::Dashes;

/// The painted stretches of one contour: what its dashes and the window leave.
#[derive(Debug, Default)]
pub(super) struct Stretches {
    current: Vec<Sample>,
    /// The stretch at a closed contour's start, held back to be joined to the one at its end.
    opening: Vec<Sample>,
}

impl Stretches {
    /// How many samples its buffers have room for.
    pub fn capacity(&self) -> usize {
        self.current.capacity() + self.opening.capacity()
    }

    /// Hands over each stretch, and whether it is a whole closed contour.
    pub fn split(
        &mut self,
        samples: &[Sample],
        closed: bool,
        dashes: Option<&Dashes>,
        mut take: impl FnMut(&[Sample], bool),
    ) {
        if samples.len() == 1 {
            if dashes.is_none_or(|dashes| {
                dashes.painted_from(0.0).next().is_some_and(|dash| dash.start <= 0.0)
            }) {
                take(samples, false);
            }
            return;
        }
        let Self { current, opening } = self;
        opening.clear();
        let mut finish = |stretch: &[Sample], at_start: bool, at_end: bool| match (
            closed && at_start,
            closed && at_end,
        ) {
            (true, false) if opening.is_empty() => opening.extend(stretch),
            (false, true) if !opening.is_empty() => {
                let seam = Sample { arriving: stretch[stretch.len() - 1].arriving, ..opening[0] };
                opening.splice(..1, stretch[..stretch.len() - 1].iter().copied().chain([seam]));
            }
            (at_start, at_end) => take(stretch, at_start && at_end),
        };

        let mut offset = 0;
        for part in samples.chunk_by(|_, next| !next.after_gap) {
            let (at_start, at_end) = (offset == 0, offset + part.len() == samples.len());
            offset += part.len();
            if part.len() < 2 {
                continue;
            }
            let Some(dashes) = dashes else {
                finish(part, at_start, at_end);
                continue;
            };
            let (from, to) = (part[0].distance, part[part.len() - 1].distance);
            for dash in dashes
                .painted_from(from)
                .take_while(|dash| dash.start < to || (dash.is_empty() && dash.start <= to))
            {
                let (start, end) = (dash.start.max(from), dash.end.min(to));
                let inner = part.partition_point(|sample| sample.distance <= start)
                    ..part.partition_point(|sample| sample.distance < end);
                current.clear();
                current.push(between(part, inner.start, start));
                if end > start {
                    current.extend(part.get(inner.clone()).unwrap_or_default());
                    current.push(between(part, inner.end, end));
                }
                finish(
                    current,
                    at_start && start <= from && end > start,
                    at_end && end >= to && end > start,
                );
            }
        }
        if !opening.is_empty() {
            take(opening, false);
        }
    }
}

/// The sample at `distance`, on the edge that ends at `part[after]`.
fn between(part: &[Sample], after: usize, distance: f64) -> Sample {
    let after = after.clamp(1, part.len() - 1);
    let (a, b) = (&part[after - 1], &part[after]);
    let t = if b.distance > a.distance {
        (distance - a.distance) / (b.distance - a.distance)
    } else {
        0.0
    };
    let direction = Some(a.leaving.lerp(b.arriving, t).normalize())
        .filter(|direction| direction.is_finite())
        .unwrap_or(a.leaving);
    Sample {
        at: a.at.lerp(b.at, t),
        arriving: direction,
        leaving: direction,
        distance,
        is_corner: true,
        after_gap: false,
    }
}
