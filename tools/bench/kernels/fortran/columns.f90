! Implicit mixing in each column of air, on the allocatable arrays of a module.
module kernel
  use cells
  implicit none
  integer, parameter :: large = 400
  integer, parameter :: levels = 60
  integer :: side
  real(8), allocatable :: t(:, :, :), mixing(:, :, :)
contains
  subroutine mix()
    real(8) :: upper(levels), pivot
    integer :: i, j, k
    do j = 1, side
      do i = 1, side
        upper(1) = mixing(i, j, 1)/4
        do k = 2, levels
          pivot = 1/(4 - mixing(i, j, k)*upper(k - 1))
          upper(k) = mixing(i, j, k)*pivot
          t(i, j, k) = (t(i, j, k) - mixing(i, j, k)*t(i, j, k - 1))*pivot
        end do
        do k = levels - 1, 1, -1
          t(i, j, k) = t(i, j, k) - upper(k)*t(i, j, k + 1)
        end do
      end do
    end do
  end subroutine

  subroutine twin(side, t, mixing)
    integer, intent(in) :: side
    real(8), intent(inout) :: t(side, side, levels)
    real(8), intent(in) :: mixing(side, side, levels)
    real(8) :: upper(levels), pivot
    integer :: i, j, k
    do j = 1, side
      do i = 1, side
        upper(1) = mixing(i, j, 1)/4
        do k = 2, levels
          pivot = 1/(4 - mixing(i, j, k)*upper(k - 1))
          upper(k) = mixing(i, j, k)*pivot
          t(i, j, k) = (t(i, j, k) - mixing(i, j, k)*t(i, j, k - 1))*pivot
        end do
        do k = levels - 1, 1, -1
          t(i, j, k) = t(i, j, k) - upper(k)*t(i, j, k + 1)
        end do
      end do
    end do
  end subroutine

  subroutine prepare(n)
    integer, intent(in) :: n
    side = n
    allocate (t(n, n, levels), mixing(n, n, levels))
    call fill(t)
    call fill(mixing)
  end subroutine

  subroutine run(is_twin)
    logical, intent(in) :: is_twin
    if (is_twin) then
      call twin(side, t, mixing)
    else
      call mix()
    end if
  end subroutine

  subroutine finish()
    call note(t)
    deallocate (t, mixing)
  end subroutine
end module
