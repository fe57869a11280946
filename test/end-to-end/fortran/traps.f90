! Arrays that are not as new loops would like them. It ends with `stop`, which reports the flags that are raised.
module kernels
  implicit none
  type particle
    real(8) :: mass, speed
  end type
  real(8), allocatable :: held(:, :)
  real(8), pointer :: from(:, :), to(:, :)
contains
  subroutine turn(a, b)
    real(8), intent(in) :: a(:, :)
    real(8), intent(inout) :: b(:, :)
    integer :: i, j
    do j = 1, size(b, 2)
      do i = 1, size(b, 1)
        b(i, j) = b(i, j) + a(j, i)
      end do
    end do
  end subroutine

  subroutine weigh(b, is_weighted, weights)
    real(8), intent(inout) :: b(:, :)
    logical, intent(in) :: is_weighted
    real(8), intent(in), optional :: weights(:, :)
    integer :: i, j
    do j = 1, size(b, 2)
      do i = 1, size(b, 1)
        if (b(i, j) > 0) b(i, j) = sqrt(b(i, j))
        if (is_weighted) b(i, j) = b(i, j)*weights(j, i)
      end do
    end do
  end subroutine

  subroutine smooth_held(n, steps)
    integer, intent(in) :: n, steps
    integer :: t
    do t = 1, steps
      held(2:n, 2:n) = (held(1:n - 1, 2:n) + held(2:n, 1:n - 1))/2
    end do
  end subroutine

  subroutine move(n)
    integer, intent(in) :: n
    integer :: i, j
    do j = 1, n
      do i = 1, n
        to(i, j) = from(j, i) + 1
      end do
    end do
  end subroutine

  subroutine push(all, force)
    type(particle), intent(inout) :: all(:, :)
    real(8), intent(in) :: force(:, :)
    integer :: i, j
    do j = 1, size(all, 2)
      do i = 1, size(all, 1)
        all(i, j)%speed = all(i, j)%speed + force(j, i)*all(i, j)%mass
      end do
    end do
  end subroutine

  subroutine shared(n)
    integer, intent(in) :: n
    real(8) :: x(40, 40), y(40, 40), both(3200)
    common /block/ both
    equivalence(both(1), x(1, 1)), (both(83), y(1, 1))
    integer :: i, j
    do j = 1, n
      do i = 1, n
        y(i, j) = x(j, i) + x(i, j)
      end do
    end do
  end subroutine

  ! With a short pitch, the rows of the scratch array overlap.
  subroutine folded(n, pitch, a)
    integer, intent(in) :: n, pitch
    real(8) :: a(n, n), scratch(n*n)
    integer :: i, j
    do j = 1, n
      do i = 1, n
        scratch(i + (j - 1)*pitch) = a(i, j)/4
      end do
    end do
    do j = 1, n
      do i = 1, n
        a(i, j) = a(i, j) + scratch(i + (j - 1)*pitch)
      end do
    end do
  end subroutine
end module

program traps
  use cells
  use kernels
  implicit none
  integer, parameter :: n = 33
  real(8), target :: a(2*n, 2*n), b(2*n, 2*n)
  real(8) :: both(3200)
  common /block/ both
  type(particle) :: all(n, n)

  call fill(a)
  call fill(b)
  call fill(both)
  call fill(all%mass)
  call fill(all%speed)
  call turn(a, b)
  call turn(a(::2, ::2), b(:n, :n))
  call turn(a(:n, :n), b(n:1:-1, :n))
  call turn(a(:n, n:1:-1), b(:n, 2::2))
  call turn(b(:n, :n), b(n + 1:, :n))
  call turn(a(:0, :), b(:, :0))
  call turn(all%mass, all%speed)
  call weigh(b, .false.)
  call weigh(b, .true., a)
  call smooth_held(n, 0)
  allocate (held(-3:n, 0:n))
  call fill(held)
  call smooth_held(n, 3)
  call smooth_held(1, 3)
  nullify (from, to)
  call move(0)
  from => a(:n, :n)
  to => b(3:, 2:)
  call move(n)
  to => a(2:, 3:)
  call move(n)
  call push(all, a)
  call push(all(::2, :), a)
  call shared(n)
  call folded(2*n, 2*n, a)
  call folded(2*n, n, a)
  call note(a)
  call note(b)
  call note(held)
  call note(both)
  call note(all%speed)
  print *, digest
  stop
end program
