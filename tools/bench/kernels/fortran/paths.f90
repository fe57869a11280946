! The longest paths of two steps, with `forall` and `maxval`.
module kernel
  use cells
  implicit none
  integer, parameter :: large = 600
  real(8), allocatable :: x(:, :), y(:, :), z(:, :)
contains
  subroutine extend(a, b, c)
    real(8), intent(in) :: a(:, :), b(:, :)
    real(8), intent(out) :: c(:, :)
    integer :: i, j
    forall (j = 1:size(c, 2), i = 1:size(c, 1)) c(i, j) = maxval(a(i, :) + b(:, j))
  end subroutine

  subroutine twin(n, a, b, c)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n, n), b(n, n)
    real(8), intent(out) :: c(n, n)
    integer :: i, j
    forall (j = 1:size(c, 2), i = 1:size(c, 1)) c(i, j) = maxval(a(i, :) + b(:, j))
  end subroutine

  subroutine prepare(n)
    integer, intent(in) :: n
    allocate (x(n, n), y(n, n), z(n, n))
    call fill(x)
    call fill(y)
    call fill(z)
  end subroutine

  subroutine run(is_twin)
    logical, intent(in) :: is_twin
    if (is_twin) then
      call twin(size(x, 1), x, y, z)
    else
      call extend(x, y, z)
    end if
  end subroutine

  subroutine finish()
    call note(z)
    deallocate (x, y, z)
  end subroutine
end module
