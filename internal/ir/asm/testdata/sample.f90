program sample
  implicit none
  type point
    real :: x, y
  end type
  real(8), allocatable :: grid(:, :)
  character(len=:), allocatable :: word
  complex :: z = (1.0, 2.0)
  type(point) :: p
  integer :: n
  common /shared/ n
  n = 4
  allocate (grid(n, n))
  grid = 1.5d0
  word = 'total'
  p = point(1.0, 2.0)
  print *, word, sum(matmul(grid, grid)), abs(z), scaled(grid(:, 1)), p
contains
  real(8) function scaled(column)
    real(8), intent(in) :: column(:)
    scaled = sum(column) * n
  end function
end program
