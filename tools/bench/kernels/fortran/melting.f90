! A change of phase, with `where` and an automatic array.
module kernel
  use cells
  implicit none
  integer, parameter :: large = 2000
  real(8), allocatable :: x(:, :), y(:, :), z(:, :)
contains
  subroutine melt(heat, flux, ice)
    real(8), intent(in) :: heat(:, :), flux(:, :)
    real(8), intent(inout) :: ice(:, :)
    real(8) :: surplus(size(ice, 1), size(ice, 2))
    surplus = heat + 0.5d0*flux
    where (surplus > 0)
      ice = ice - 0.3d0*surplus
    elsewhere
      ice = ice - 0.1d0*surplus
    end where
    ice = max(ice, 0d0)
  end subroutine

  subroutine twin(n, heat, flux, ice)
    integer, intent(in) :: n
    real(8), intent(in) :: heat(n, n), flux(n, n)
    real(8), intent(inout) :: ice(n, n)
    real(8) :: surplus(size(ice, 1), size(ice, 2))
    surplus = heat + 0.5d0*flux
    where (surplus > 0)
      ice = ice - 0.3d0*surplus
    elsewhere
      ice = ice - 0.1d0*surplus
    end where
    ice = max(ice, 0d0)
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
      call melt(x, y, z)
    end if
  end subroutine

  subroutine finish()
    call note(z)
    deallocate (x, y, z)
  end subroutine
end module
