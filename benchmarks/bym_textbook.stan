// The baseline: BYM2 as it is usually written, non-centred, for a map with one component.
data {
  int<lower=1> N;
  int<lower=0> K;
  int<lower=1> E;
  array[E] int<lower=1, upper=N> first;
  array[E] int<lower=1, upper=N> second;
  array[N] int<lower=0> count;
  vector[N] log_expected;
  matrix[N, K] covariates;
  real<lower=0> scaling;
}
parameters {
  real intercept;
  vector[K] slopes;
  real<lower=0> sigma;
  real<lower=0, upper=1> rho;
  vector[N] theta;
  sum_to_zero_vector[N] phi;
}
model {
  vector[N] effect = sigma * (sqrt(1 - rho) * theta + sqrt(rho / scaling) * phi);
  count ~ poisson_log(log_expected + intercept + covariates * slopes + effect);
  target += -0.5 * dot_self(phi[first] - phi[second]);
  theta ~ std_normal();
  intercept ~ std_normal();
  slopes ~ std_normal();
  sigma ~ std_normal();
  rho ~ beta(0.5, 0.5);
}
