! A matrix product, on assumed-shape arguments.
module kernel
  use cells
  implicit none
  integer, parameter :: large = 900
  real(8), allocatable :: x(:, :), y(:, :), z(:, :)
contains
  subroutine multiply(a, b, c)
    real(8), intent(in) :: a(:, :), b(:, :)
    real(8), intent(inout) :: c(:, :)
    integer :: i, j, k
    do j = 1, size(c, 2)
      do k = 1, size(a, 2)
        do i = 1, size(c, 1)
          c(i, j) = c(i, j) + a(i, k)*b(k, j)
        end do
      end do
    end do
  end subroutine

  subroutine twin(n, a, b, c)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n, n), b(n, n)
    real(8), intent(inout) :: c(n, n)
    integer :: i, j, k
    do j = 1, size(c, 2)
      do k = 1, size(a, 2)
        do i = 1, size(c, 1)
          c(i, j) = c(i, j) + a(i, k)*b(k, j)
        end do
      end do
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
      call multiply(x, y, z)
    end if
  end subroutine

  subroutine finish()
    call note(z)
    deallocate (x, y, z)
  end subroutine
end module
