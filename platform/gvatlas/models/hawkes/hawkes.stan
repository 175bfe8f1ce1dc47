// intensity(s, t) = m0 * background(s, t)
//                   + theta * sum over earlier events of time_density(lag) * space_density(offset)
//
// Both densities are those of the recorded, rounded values. Units are metres and seconds.
data {
  // The background integrates to n_events.
  int<lower=1> n_events;

  // The pairs that can matter, grouped by their later event, the child.
  int<lower=0> n_children;
  int<lower=0> n_pairs;
  array[n_children + 1] int first_pair;
  vector<lower=0>[n_children] background;
  vector<lower=0>[n_pairs] dx2;
  vector<lower=0>[n_pairs] dy2;
  vector<lower=0>[n_pairs] lag;

  // The recorded precision: the clock's tick, and the variance that rounding adds to an offset.
  real<lower=0> tick;
  vector<lower=0>[2] rounding_variance;

  // Offspring go unseen once observation stops (+1; -1 where it resumes), and outside the area.
  int<lower=0> n_edges;
  vector[n_edges] edge_lag;
  vector[n_edges] edge_sign;
  int<lower=0> n_rings;
  vector[n_rings] ring_radius;
  vector[n_rings] ring_loss;

  int<lower=0, upper=1> paper_prior;
  real<lower=0> max_sigma;
  real<lower=0> max_timescale;

  // The pilot's guess at the posterior of `unconstrained`, which leaves z near a standard normal.
  vector[4] center;
  matrix[4, 4] spread;
  real<lower=0> theta_knee;
}
transformed data {
  // A pair's log density is linear in these four columns.
  matrix[n_pairs, 4] separation;
  vector[n_pairs] per_background;
  for (j in 1 : n_children) {
    for (p in first_pair[j] : first_pair[j + 1] - 1) {
      separation[p] = [dx2[p], dy2[p], fdim(lag[p], tick), lag[p] == 0];
      per_background[p] = 1 / background[j];
    }
  }
  array[n_pairs] int pair = linspaced_int_array(n_pairs, 1, max(n_pairs, 1));
}
parameters {
  vector[4] z;
}
transformed parameters {
  vector[4] unconstrained = center + spread * z;
  real m0 = exp(unconstrained[1]);
  // Logarithmic below the knee and linear above it, so that a theta near zero samples well.
  real theta = theta_knee * log1p_exp(unconstrained[2]);
  real sigma = max_sigma * inv_logit(unconstrained[3]);
  real timescale = max_timescale * inv_logit(unconstrained[4]);
  jacobian += unconstrained[1] + log_inv_logit(unconstrained[2])
              + sum(log_inv_logit(unconstrained[3 : 4]) + log1m_inv_logit(unconstrained[3 : 4]));

  // Relative to that of the background alone, with m0 = 1.
  real log_likelihood;
  {
    real variance_x = square(sigma) + rounding_variance[1];
    real variance_y = square(sigma) + rounding_variance[2];
    // The share of delays that end in a later tick, for a parent anywhere in its own. A pair in
    // one tick is listed once, so its density covers both orders.
    real later = -expm1(-tick / timescale) * timescale / tick;
    real next_tick = square(later) / timescale;
    real same_tick = 2 * (1 - later) / tick;
    real peak = next_tick / (2 * pi() * sqrt(variance_x * variance_y));
    real seen = (n_events - dot_product(edge_sign, exp(-edge_lag / timescale)))
                * (1 - dot_product(ring_loss, exp(-square(ring_radius) / (2 * square(sigma)))));

    log_likelihood = n_events * (log(m0) - m0 + 1) - theta * seen;
    if (n_pairs > 0) {
      // Filled in by element, which lets stanc store the long vectors below in its fast layout.
      vector[4] slope = z;
      slope[1] = -0.5 / variance_x;
      slope[2] = -0.5 / variance_y;
      slope[3] = -1 / timescale;
      slope[4] = log(same_tick / next_tick);
      vector[n_pairs] decay = exp(separation * slope);
      vector[n_children] excitation
        = csr_matrix_times_vector(n_children, n_pairs, per_background, pair, first_pair, decay);
      log_likelihood += sum(log1p(theta * peak / m0 * excitation));
    }
  }
}
model {
  target += log_likelihood;
  m0 ~ normal(0, 1);
  if (paper_prior) {
    theta ~ normal(0, 10);
    sigma ~ normal(0, 10000);
    // The prior is on the rate per day, so it needs that change of variable's Jacobian.
    target += normal_lupdf(86400 / timescale | 0, 10) - 2 * log(timescale);
  } else {
    theta ~ normal(0, 1);
    sigma ~ lognormal(log(150), 1.5);
    timescale ~ lognormal(log(1800), 2);
  }
}
