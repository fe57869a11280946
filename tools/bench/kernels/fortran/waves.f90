! A product of complex matrices.
module kernel
  use cells
  implicit none
  integer, parameter :: large = 500
  complex(8), allocatable :: x(:, :), y(:, :), z(:, :)
contains
  subroutine propagate(u, psi, phi)
    complex(8), intent(in) :: u(:, :), psi(:, :)
    complex(8), intent(inout) :: phi(:, :)
    integer :: i, j, k
    do j = 1, size(phi, 2)
      do i = 1, size(phi, 1)
        do k = 1, size(psi, 1)
          phi(i, j) = phi(i, j) + conjg(u(k, i))*psi(k, j)
        end do
      end do
    end do
  end subroutine

  subroutine twin(n, u, psi, phi)
    integer, intent(in) :: n
    complex(8), intent(in) :: u(n, n), psi(n, n)
    complex(8), intent(inout) :: phi(n, n)
    integer :: i, j, k
    do j = 1, size(phi, 2)
      do i = 1, size(phi, 1)
        do k = 1, size(psi, 1)
          phi(i, j) = phi(i, j) + conjg(u(k, i))*psi(k, j)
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
      call propagate(x, y, z)
    end if
  end subroutine

  subroutine finish()
    call note(z)
    deallocate (x, y, z)
  end subroutine
end module
