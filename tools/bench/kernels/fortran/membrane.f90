! A damped membrane, with assignments to whole allocatable arrays.
module kernel
  use cells
  implicit none
  integer, parameter :: large = 1200, steps = 20
  real(8), allocatable :: height(:, :), speed(:, :), force(:, :)
contains
  subroutine swing(n)
    integer, intent(in) :: n
    integer :: step
    do step = 1, steps
      force(2:n - 1, 2:n - 1) = height(:n - 2, 2:n - 1) + height(3:n, 2:n - 1) + height(2:n - 1, :n - 2) &
                                + height(2:n - 1, 3:n) - 4*height(2:n - 1, 2:n - 1)
      speed = 0.99d0*speed + 0.1d0*force
      height = height + 0.1d0*speed
    end do
  end subroutine

  subroutine twin(n, height, speed, force)
    integer, intent(in) :: n
    real(8), intent(inout) :: height(n, n), speed(n, n), force(n, n)
    integer :: step
    do step = 1, steps
      force(2:n - 1, 2:n - 1) = height(:n - 2, 2:n - 1) + height(3:n, 2:n - 1) + height(2:n - 1, :n - 2) &
                                + height(2:n - 1, 3:n) - 4*height(2:n - 1, 2:n - 1)
      speed = 0.99d0*speed + 0.1d0*force
      height = height + 0.1d0*speed
    end do
  end subroutine

  subroutine prepare(n)
    integer, intent(in) :: n
    allocate (height(n, n), speed(n, n), force(n, n))
    call fill(height)
    call fill(speed)
    call fill(force)
  end subroutine

  subroutine run(is_twin)
    logical, intent(in) :: is_twin
    if (is_twin) then
      call twin(size(height, 1), height, speed, force)
    else
      call swing(size(height, 1))
    end if
  end subroutine

  subroutine finish()
    call note(height)
    deallocate (height, speed, force)
  end subroutine
end module
