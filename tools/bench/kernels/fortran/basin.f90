! Shallow water, in the allocatable components of a derived type.
module kernel
  use cells
  implicit none
  integer, parameter :: large = 1200
  type basin
    integer :: n
    real(8), allocatable :: u(:, :), v(:, :), h(:, :)
  end type
  type(basin) :: sea
contains
  subroutine advance(b)
    type(basin), intent(inout) :: b
    integer :: t, i, j
    do t = 1, 40
      do j = 1, b%n
        do i = 1, b%n
          b%u(i, j) = b%u(i, j) - 0.1d0*(b%h(i + 1, j) - b%h(i, j))
          b%v(i, j) = b%v(i, j) - 0.1d0*(b%h(i, j + 1) - b%h(i, j))
        end do
      end do
      do j = 1, b%n
        do i = 1, b%n
          b%h(i, j) = b%h(i, j) - 0.1d0*(b%u(i, j) - b%u(i - 1, j) + b%v(i, j) - b%v(i, j - 1))
        end do
      end do
    end do
  end subroutine

  subroutine twin(n, u, v, h)
    integer, intent(in) :: n
    real(8), intent(inout), dimension(0:n + 1, 0:n + 1) :: u, v, h
    integer :: t, i, j
    do t = 1, 40
      do j = 1, n
        do i = 1, n
          u(i, j) = u(i, j) - 0.1d0*(h(i + 1, j) - h(i, j))
          v(i, j) = v(i, j) - 0.1d0*(h(i, j + 1) - h(i, j))
        end do
      end do
      do j = 1, n
        do i = 1, n
          h(i, j) = h(i, j) - 0.1d0*(u(i, j) - u(i - 1, j) + v(i, j) - v(i, j - 1))
        end do
      end do
    end do
  end subroutine

  subroutine prepare(n)
    integer, intent(in) :: n
    sea%n = n
    allocate (sea%u(0:n + 1, 0:n + 1), sea%v(0:n + 1, 0:n + 1), sea%h(0:n + 1, 0:n + 1))
    call fill(sea%u)
    call fill(sea%v)
    call fill(sea%h)
  end subroutine

  subroutine run(is_twin)
    logical, intent(in) :: is_twin
    if (is_twin) then
      call twin(sea%n, sea%u, sea%v, sea%h)
    else
      call advance(sea)
    end if
  end subroutine

  subroutine finish()
    call note(sea%h)
    deallocate (sea%u, sea%v, sea%h)
  end subroutine
end module
