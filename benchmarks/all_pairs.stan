// The baseline: the paper's model as its appendix writes it, with a sum over all earlier events.
// Units are kilometres and days.
data {
  int<lower=1> n;
  vector[n] x;
  vector[n] y;
  vector[n] t;
  vector[n] background;
  real duration;
}
parameters {
  real<lower=0> m0;
  real<lower=0> theta;
  real<lower=0> sigma;
  real<lower=0> omega;
}
model {
  real peak = theta * omega / (2 * pi() * square(sigma));
  real spread = 0.5 / square(sigma);
  target += log(m0 * background[1]);
  for (j in 2 : n) {
    int k = j - 1;
    target += log(m0 * background[j]
                  + peak * sum(exp(-omega * (t[j] - t[1 : k])
                                   - spread * (square(x[j] - x[1 : k]) + square(y[j] - y[1 : k])))));
  }
  target += -m0 * n - theta * sum(1 - exp(-omega * (duration - t)));
  m0 ~ normal(0, 1);
  theta ~ normal(0, 10);
  sigma ~ normal(0, 10);
  omega ~ normal(0, 10);
}
