! Periodic forward differences, with `cshift`.
module kernel
  use cells
  implicit none
  integer, parameter :: large = 2000
  real(8), allocatable :: x(:, :), y(:, :), z(:, :)
contains
  subroutine differentiate(u, l)
    real(8), intent(in) :: u(:, :)
    real(8), intent(out) :: l(:, :)
    l = cshift(u, 1, 1) + cshift(u, 1, 2) - 2*u
  end subroutine

  subroutine twin(n, u, l)
    integer, intent(in) :: n
    real(8), intent(in) :: u(n, n)
    real(8), intent(out) :: l(n, n)
    l = cshift(u, 1, 1) + cshift(u, 1, 2) - 2*u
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
      call twin(size(x, 1), x, z)
    else
      call differentiate(x, z)
    end if
  end subroutine

  subroutine finish()
    call note(z)
    deallocate (x, y, z)
  end subroutine
end module
