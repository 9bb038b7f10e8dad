#pragma once

#include <span>
#include <vector>

namespace tandem::wire {

/// Fits a weighted sum of columns to a target. It minimises absolute errors, by reweighted least squares, so that a
/// few collisions or teleports do not spoil the fit for the steady motion between them.
class Regression {
 public:
  using Column = std::vector<double>;

  Regression() = default;
  explicit Regression(Column target) : errors_(std::move(target)) {}

  /// Adds a column, starting from that weight, and fits all the weights again.
  void add(Column column, double weight = 0);
  /// A quick guess at how much adding the column would help. It serves only to rank columns.
  double promise(const Column& column);

  const std::vector<double>& weights() const { return weights_; }
  /// About what the errors cost to send, plus a constant.
  double bits() const;

 private:
  void improve();
  Column& weigh(const Column& column, Column& weighed) const;

  std::vector<Column> columns_;
  std::vector<double> weights_;
  Column errors_;
  // Of the last round: what each row was multiplied by, an orthonormal basis of the columns so multiplied, and what
  // that leaves of the errors.
  Column importance_;
  std::vector<Column> basis_;
  Column unexplained_;
  Column scratch_;
};

}  // namespace tandem::wire
