// The geometric functions.
#pragma once

namespace sycl {

template <class X, class Y, class R = detail::real<X, Y>> detail::element_of<R> dot(X a, Y b) {
  using S = detail::scalar<R>;
  S sum = S(detail::element_at(a, 0)) * S(detail::element_at(b, 0));
#pragma unroll
  for (std::size_t i = 1; i < detail::shape<R>::size; ++i)
    sum += S(detail::element_at(a, i)) * S(detail::element_at(b, i));
  return sum;
}

template <class X, class Y, class R = detail::real<X, Y>, detail::only_if<detail::shape<R>::size - 3 < 2> = 0>
R cross(X a, Y b) {
  R product(detail::element_of<R>(0));
  product[0] = a[1] * b[2] - a[2] * b[1];
  product[1] = a[2] * b[0] - a[0] * b[2];
  product[2] = a[0] * b[1] - a[1] * b[0];
  return product;
}

template <class X, class R = detail::real<X>> detail::element_of<R> fast_length(X p) {
  return sycl::sqrt(sycl::dot(p, p));
}
template <class X, class R = detail::real<X>> R fast_normalize(X p) {
  auto squares = sycl::dot(p, p);
  return squares == 0 ? R(p) : R(p * sycl::rsqrt(squares));
}

namespace detail {
// `p`, widened, and the power of two that it has been scaled by so that its squares neither overflow nor vanish.
template <class R, class S = scalar<R>> std::pair<with_element<R, S>, S> scaled_for_squares(const R &p) {
  auto wide = detail::map<with_element<R, S>>([](S x) { return x; }, p);
  S squares = sycl::dot(wide, wide), large = sizeof(S) == 4 ? 0x1p86 : 0x1p563;
  S least = std::numeric_limits<S>::min() / std::numeric_limits<S>::epsilon();
  S scale = squares < least ? large : std::isinf(squares) ? 1 / large : 1;
  return {wide * scale, scale};
}
} // namespace detail

template <class X, class R = detail::real<X>> detail::element_of<R> length(X p) {
  auto [scaled, scale] = detail::scaled_for_squares<R>(p);
  return sycl::fast_length(scaled) / scale;
}
template <class X, class R = detail::real<X>> R normalize(X p) {
  return detail::map<R>([](auto x) { return x; }, sycl::fast_normalize(detail::scaled_for_squares<R>(p).first));
}

template <class X, class Y, class R = detail::real<X, Y>> detail::element_of<R> distance(X a, Y b) {
  return sycl::length(a - b);
}
template <class X, class Y, class R = detail::real<X, Y>> detail::element_of<R> fast_distance(X a, Y b) {
  return sycl::fast_length(a - b);
}

} // namespace sycl
