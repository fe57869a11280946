! Intrinsics that reduce an expression, and the sums that go with them.
module kernels
contains
  real(8) function change(u, v)
    real(8), intent(in) :: u(:, :), v(:, :)
    change = maxval(abs(u - v))
  end function

  real(8) function shortest(n, u, v)
    integer, intent(in) :: n
    real(8), intent(in) :: u(n, n), v(n, n)
    shortest = minval(u(2:, :) + 2*v(:n - 1, :))
  end function

  real(8) function distance(u, v)
    real(8), intent(in) :: u(:, :), v(:, :)
    distance = sum((u - v)**2)
  end function

  ! The operand is overwritten while it is reduced.
  subroutine fold(u, v)
    real(8), intent(inout) :: u(:, :)
    real(8), intent(in) :: v(:, :)
    if (size(u) > 0) u(:, 1) = maxval(u(size(u, 1):1:-1, :) - v, 2)
  end subroutine
end module

program reductions
  use kernels
  use ieee_arithmetic
  real(8), allocatable :: u(:, :), v(:, :)
  integer, parameter :: sizes(5) = [0, 1, 2, 9, 301]
  do k = 1, size(sizes)
    n = sizes(k)
    u = reshape([(mod(i*37, 10007)/10007d0, i=1, n*n)], [n, n])
    v = reshape([(mod(i*53, 9973)/9973d0, i=1, n*n)], [n, n])
    call show()
    call fold(u, v)
    call show()
    u(:, :min(n, 1)) = ieee_value(0d0, ieee_quiet_nan)
    call show()
    u = ieee_value(0d0, ieee_quiet_nan)
    call show()
  end do
contains
  subroutine show()
    print *, change(u, v), change(u(::2, :), v(n:1:-2, :)), change(u(:0, :), v(:0, :))
    print *, shortest(n, u, v), distance(u, v)
  end subroutine
end program
