//! A level or a straight line through points whose noise has unit variance.

/// A line gets a slope only if that removes at least this much squared error.
const SLOPE_PRICE: f64 = 7.0;

/// Running means and centred sums of squares, which lose no precision in a long series.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    count: f64,
    mean_x: f64,
    mean_y: f64,
    xx: f64,
    xy: f64,
    yy: f64,
}

/// The line that `Sums` chose.
pub struct Fit {
    sums: Sums,
    slope: Option<f64>,
}

impl Sums {
    pub fn add(&mut self, x: f64, y: f64) {
        let (dx, dy) = (x - self.mean_x, y - self.mean_y);
        self.count += 1.0;
        self.mean_x += dx / self.count;
        self.mean_y += dy / self.count;
        self.xx += dx * (x - self.mean_x);
        self.xy += dx * (y - self.mean_y);
        self.yy += dy * (y - self.mean_y);
    }

    /// What a slope saves, net of its price. A few points always lie near some line, so they get none.
    fn saving(&self) -> f64 {
        if self.count < 6.0 { 0.0 } else { (self.xy * self.xy / self.xx - SLOPE_PRICE).max(0.0) }
    }

    /// The squared error of the fit, plus the price of its slope if it has one.
    pub fn cost(&self) -> f64 {
        self.yy - self.saving()
    }

    pub fn fit(self) -> Fit {
        Fit { sums: self, slope: (self.saving() > 0.0).then(|| self.xy / self.xx) }
    }
}

impl Fit {
    pub fn at(&self, x: f64) -> f64 {
        self.sums.mean_y + self.slope.unwrap_or(0.0) * (x - self.sums.mean_x)
    }

    pub fn slopes(&self) -> bool {
        self.slope.is_some()
    }

    /// The squared error that it would cost to make the two meet at `x`.
    pub fn gap(&self, other: &Self, x: f64) -> f64 {
        (self.at(x) - other.at(x)).powi(2) / (self.variance(x) + other.variance(x))
    }

    /// The variance of `at(x)`.
    fn variance(&self, x: f64) -> f64 {
        1.0 / self.sums.count + self.slope.map_or(0.0, |_| (x - self.sums.mean_x).powi(2) / self.sums.xx)
    }
}
