! LU factorization without pivoting, in sections.
module kernel
  use cells
  implicit none
  integer, parameter :: large = 1200
  real(8), allocatable :: z(:, :)
contains
  subroutine factor(a)
    real(8), intent(inout) :: a(:, :)
    integer :: j, k, last
    real(8) :: pivot, scale
    last = size(a, 1)
    do k = 1, last - 1
      pivot = a(k, k)
      a(k + 1:last, k) = a(k + 1:last, k)/pivot
      do j = k + 1, last
        scale = a(k, j)
        a(k + 1:last, j) = a(k + 1:last, j) - scale*a(k + 1:last, k)
      end do
    end do
  end subroutine

  subroutine twin(n, a)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(n, n)
    integer :: j, k, last
    real(8) :: pivot, scale
    last = size(a, 1)
    do k = 1, last - 1
      pivot = a(k, k)
      a(k + 1:last, k) = a(k + 1:last, k)/pivot
      do j = k + 1, last
        scale = a(k, j)
        a(k + 1:last, j) = a(k + 1:last, j) - scale*a(k + 1:last, k)
      end do
    end do
  end subroutine

  subroutine prepare(n)
    integer, intent(in) :: n
    integer :: i
    allocate (z(n, n))
    call fill(z)
    forall (i = 1:n) z(i, i) = n + 1
  end subroutine

  subroutine run(is_twin)
    logical, intent(in) :: is_twin
    if (is_twin) then
      call twin(size(z, 1), z)
    else
      call factor(z)
    end if
  end subroutine

  subroutine finish()
    call note(z)
    deallocate (z)
  end subroutine
end module
