#include "wire/regression.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace tandem::wire {
namespace {

using Column = Regression::Column;

// A column of which the others leave less than this share adds nothing but noise.
constexpr double least_novelty = 1e-12;

// Rounding decides between terms that fit equally well, so the order of the sum is not left to the standard library.
double dot(const Column& a, const Column& b) {
  const auto product = [&](std::size_t row) { return a[row] * b[row]; };
  double sum = 0;
  std::size_t row = 0;
  for (; row + 4 <= a.size(); row += 4)
    sum += (product(row) + product(row + 1)) + (product(row + 2) + product(row + 3));
  for (; row < a.size(); ++row) sum += product(row);
  return sum;
}

void subtract(Column& from, const Column& column, double times) {
  for (std::size_t row = 0; row < from.size(); ++row) from[row] -= times * column[row];
}

}  // namespace

void Regression::add(Column column, double weight) {
  constexpr int rounds = 3;
  subtract(errors_, column, weight);
  columns_.push_back(std::move(column));
  weights_.push_back(weight);
  for (int round = 0; round < rounds; ++round) improve();
}

Column& Regression::weigh(const Column& column, Column& weighed) const {
  weighed.resize(column.size());
  std::ranges::transform(column, importance_, weighed.begin(), std::multiplies{});
  return weighed;
}

// One least-squares fit to the errors, by Gram-Schmidt.
void Regression::improve() {
  importance_.resize(errors_.size());
  std::ranges::transform(errors_, importance_.begin(),
                         [](double error) { return 1 / std::sqrt(std::max(1.0, std::abs(error))); });
  weigh(errors_, unexplained_);
  const std::size_t count = columns_.size();
  basis_.resize(count);
  std::vector<double> shares(count * count);  // Row i: how much of the ith basis vector each column holds.
  std::vector<double> steps(count);
  for (std::size_t n = 0; n < count; ++n) {
    Column& vector = weigh(columns_[n], basis_[n]);
    const double whole = dot(vector, vector);
    for (std::size_t i = 0; i < n; ++i) subtract(vector, basis_[i], shares[i * count + n] = dot(vector, basis_[i]));
    const double left = dot(vector, vector);
    const double scale = shares[n * count + n] = left > least_novelty * whole ? 1 / std::sqrt(left) : 0;
    for (double& entry : vector) entry *= scale;
    subtract(unexplained_, vector, steps[n] = dot(unexplained_, vector));
  }
  for (std::size_t n = count; n-- > 0;) {
    for (std::size_t later = n + 1; later < count; ++later) steps[n] -= shares[n * count + later] * steps[later];
    steps[n] *= shares[n * count + n];
    weights_[n] += steps[n];
    subtract(errors_, columns_[n], steps[n]);
  }
}

double Regression::promise(const Column& column) {
  const Column& vector = weigh(column, scratch_);
  const double whole = dot(vector, vector);
  double left = whole;
  for (const Column& known : basis_) left -= std::pow(dot(vector, known), 2);
  return left > least_novelty * whole ? std::pow(dot(vector, unexplained_), 2) / left : 0;
}

double Regression::bits() const {
  constexpr double rounding_noise = 0.3;
  double bits = 0;
  for (const double error : errors_) bits += std::log2(rounding_noise + error * error) / 2;
  return bits;
}

}  // namespace tandem::wire
