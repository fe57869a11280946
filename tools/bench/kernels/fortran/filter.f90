! A filter of any radius, on pointer arrays with negative lower bounds.
module kernel
  use cells
  implicit none
  integer, parameter :: large = 1000
  integer :: side, radius = 5
  real(8), pointer :: image(:, :), weights(:, :), blurred(:, :)
contains
  subroutine blur()
    real(8) :: total
    integer :: i, j, p, q
    do j = 1, side
      do i = 1, side
        total = 0
        do q = -radius, radius
          do p = -radius, radius
            total = total + weights(p, q)*image(i + p, j + q)
          end do
        end do
        blurred(i, j) = total
      end do
    end do
  end subroutine

  subroutine twin(side, radius, image, weights, blurred)
    integer, intent(in) :: side, radius
    real(8), intent(in) :: image(1 - radius:side + radius, 1 - radius:side + radius)
    real(8), intent(in) :: weights(-radius:radius, -radius:radius)
    real(8), intent(out) :: blurred(side, side)
    real(8) :: total
    integer :: i, j, p, q
    do j = 1, side
      do i = 1, side
        total = 0
        do q = -radius, radius
          do p = -radius, radius
            total = total + weights(p, q)*image(i + p, j + q)
          end do
        end do
        blurred(i, j) = total
      end do
    end do
  end subroutine

  subroutine prepare(n)
    integer, intent(in) :: n
    side = n
    allocate (image(1 - radius:n + radius, 1 - radius:n + radius), blurred(n, n))
    allocate (weights(-radius:radius, -radius:radius))
    call fill(image)
    call fill(weights)
  end subroutine

  subroutine run(is_twin)
    logical, intent(in) :: is_twin
    if (is_twin) then
      call twin(side, radius, image, weights, blurred)
    else
      call blur()
    end if
  end subroutine

  subroutine finish()
    call note(blurred)
    deallocate (image, weights, blurred)
  end subroutine
end module
