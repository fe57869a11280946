! Jacobi sweeps in one statement, for which flang makes a temporary.
module kernel
  use cells
  implicit none
  integer, parameter :: large = 1500
  real(8), allocatable :: x(:, :), z(:, :)
contains
  subroutine relax(n, steps, u, f)
    integer, intent(in) :: n, steps
    real(8), intent(inout) :: u(0:, 0:)
    real(8), intent(in) :: f(0:, 0:)
    integer :: t
    do t = 1, steps
      u(1:n, 1:n) = 0.25d0*(u(0:n - 1, 1:n) + u(2:n + 1, 1:n) + u(1:n, 0:n - 1) + u(1:n, 2:n + 1) - f(1:n, 1:n))
    end do
  end subroutine

  subroutine twin(n, steps, u, f)
    integer, intent(in) :: n, steps
    real(8), intent(inout) :: u(0:n + 1, 0:n + 1)
    real(8), intent(in) :: f(0:n + 1, 0:n + 1)
    integer :: t
    do t = 1, steps
      u(1:n, 1:n) = 0.25d0*(u(0:n - 1, 1:n) + u(2:n + 1, 1:n) + u(1:n, 0:n - 1) + u(1:n, 2:n + 1) - f(1:n, 1:n))
    end do
  end subroutine

  subroutine prepare(n)
    integer, intent(in) :: n
    allocate (x(0:n + 1, 0:n + 1), z(0:n + 1, 0:n + 1))
    call fill(x)
    call fill(z)
  end subroutine

  subroutine run(is_twin)
    logical, intent(in) :: is_twin
    if (is_twin) then
      call twin(size(x, 1) - 2, 60, z, x)
    else
      call relax(size(x, 1) - 2, 60, z, x)
    end if
  end subroutine

  subroutine finish()
    call note(z)
    deallocate (x, z)
  end subroutine
end module
