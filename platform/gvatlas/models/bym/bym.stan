// count ~ Poisson(expected * exp(design * coefficients + theta + phi)), with theta independent and
// phi an intrinsic CAR that sums to zero in each component of the map.
//
// NUTS moves in coordinates z that a pilot fit expects to be standard normal. A tract with many
// events is thereby centred, one with few is non-centred, and the same goes for each of the map's
// smoothest patterns. The pilot sets only this change of variables, whose Jacobian is included,
// so a poor pilot costs time and leaves the posterior as it is.
data {
  int<lower=1> N;  // tracts
  int<lower=1> K;  // coefficients
  matrix[N, K] design;
  vector<lower=0>[N] count;
  vector<lower=0>[N] expected;  // 0, as is the count, for a tract outside the likelihood

  int<lower=0> E;  // pairs of neighbours
  array[E] int<lower=1, upper=N> first;
  array[E] int<lower=1, upper=N> second;
  vector<lower=0>[E] pair_weight;
  vector<lower=0>[N] degree;
  vector<lower=0, upper=1>[N] island;
  int<lower=0> C;  // components that are not islands
  matrix[N, C] member;  // 1 where the tract is in the component

  int<lower=0, upper=1> has_theta;
  int<lower=0, upper=1> has_phi;
  matrix[K, K] coefficient_precision;
  int<lower=0, upper=1> gamma_prior;
  real<lower=0> shape;
  real<lower=0> rate;
  real<lower=0> sigma_sd;

  // The pilot. Each likelihood is about exp(pull * x - weight * x^2 / 2) in its log risk x.
  vector<lower=0>[N] weight;
  vector[N] pull;
  matrix[K, 3] coefficient_mean;  // both linear in 1, sd_theta^2 and sd_phi^2
  matrix<lower=0>[K, 3] coefficient_variance;
  matrix[K, K] correlation_root;
  vector[2] hyper_mean;
  matrix[2, 2] hyper_root;
  int<lower=0> M;  // smooth patterns: eigenvectors of the CAR's precision, scaled to unit diagonal
  matrix[N, M] pattern;
  vector<lower=0>[M] roughness;
  vector<lower=0>[M] pattern_share;  // a pattern's information, as a share of the whole map's
}
transformed data {
  int H = has_theta + has_phi;
  matrix[M, N] pattern_t = pattern';
  matrix[C, N] average = member';
  for (c in 1 : C) {
    average[c] /= sum(average[c]);
  }
  matrix[C, N] average_squared = square(average);
  vector[E] root_weight = sqrt(pair_weight);
}
parameters {
  vector[2] z_hyper;
  vector[K] z_coefficients;
  vector[N] z_phi;
  vector[N] z_theta;
}
transformed parameters {
  vector[2] hyper = hyper_mean + hyper_root * z_hyper;  // log sigma and logit rho
  vector[K] coefficients;
  vector[N] phi;
  vector[N] log_risk;
  real log_prior;
  {
    real sigma = exp(hyper[1]);
    real sd_theta = sigma * (H == 2 ? sqrt(inv_logit(-hyper[2])) : has_theta);
    real sd_phi = sigma * (H == 2 ? sqrt(inv_logit(hyper[2])) : has_phi);
    vector[3] scales = [1, square(sd_theta), square(sd_phi)]';
    vector[K] coefficient_sd = sqrt(coefficient_variance * scales);
    coefficients = coefficient_mean * scales + coefficient_sd .* (correlation_root * z_coefficients);
    vector[N] fixed = design * coefficients;

    // phi's conditional mean and spread, with theta integrated out.
    vector[N] shrink = inv(1 + rep_vector(square(sd_theta), N) .* weight);
    vector[N] information = square(sd_phi) * (shrink .* weight);
    vector[N] variance = inv(degree + information);
    vector[N] spread = sqrt(variance);
    vector[N] score = sd_phi * (spread .* shrink .* (pull - weight .* fixed));
    vector[M] informed = sum(information) * pattern_share;
    vector[M] gain = sqrt((1 + informed) ./ (roughness + informed));
    vector[M] smooth = (gain - 1) .* (pattern_t * z_phi) + (square(gain) - 1) .* (pattern_t * score);
    vector[N] car = spread .* (z_phi + score + pattern * smooth);
    vector[C] level = average * car;
    phi = sd_phi * (car - member * level);

    // theta's, given phi.
    vector[N] structured = fixed + phi;
    vector[N] unit_theta = sd_theta * (shrink .* (pull - weight .* structured))
                           + sqrt(shrink) .* z_theta;
    log_risk = structured + sd_theta * unit_theta;

    // The levels are no part of phi, so any proper density serves for them.
    vector[C] level_variance = average_squared * variance;
    log_prior = -0.5 * (dot_self(root_weight .* (car[first] - car[second]))
                        + dot_self(island .* car) + dot_self(unit_theta)
                        + sum(square(level) ./ level_variance + log(level_variance)))
                + 0.5 * sum(log(variance .* shrink)) + sum(log(gain)) + sum(log(coefficient_sd));

    if (gamma_prior) {
      log_prior += has_theta ? -2 * shape * log(sd_theta) - rate / square(sd_theta) : 0;
      log_prior += has_phi ? -2 * shape * log(sd_phi) - rate / square(sd_phi) : 0;
    } else if (H > 0) {
      log_prior += hyper[1] - 0.5 * square(sigma / sigma_sd);
      log_prior += H == 2 ? 0.5 * (log_inv_logit(hyper[2]) + log1m_inv_logit(hyper[2])) : 0;
    }
    // A hyperparameter that the model lacks stays a standard normal that touches nothing.
    log_prior -= 0.5 * ((H < 1) * square(z_hyper[1]) + (H < 2) * square(z_hyper[2]));
  }
}
model {
  target += log_prior - 0.5 * dot_product(coefficients, coefficient_precision * coefficients);
  target += dot_product(count, log_risk) - dot_product(expected, exp(log_risk));
}
