! The squared distances between two sets of points, with `do concurrent` and `sum`.
module kernel
  use cells
  implicit none
  integer, parameter :: large = 800
  real(8), allocatable :: x(:, :), y(:, :), z(:, :)
contains
  subroutine measure(p, q, d)
    real(8), intent(in) :: p(:, :), q(:, :)
    real(8), intent(out) :: d(:, :)
    integer :: i, j
    do concurrent (j = 1:size(d, 2), i = 1:size(d, 1))
      d(i, j) = sum((p(:, i) - q(:, j))**2)
    end do
  end subroutine

  subroutine twin(n, p, q, d)
    integer, intent(in) :: n
    real(8), intent(in) :: p(n, n), q(n, n)
    real(8), intent(out) :: d(n, n)
    integer :: i, j
    do concurrent (j = 1:size(d, 2), i = 1:size(d, 1))
      d(i, j) = sum((p(:, i) - q(:, j))**2)
    end do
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
      call measure(x, y, z)
    end if
  end subroutine

  subroutine finish()
    call note(z)
    deallocate (x, y, z)
  end subroutine
end module
