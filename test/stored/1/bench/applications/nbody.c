// One time step of bodies under softened gravity
//! structs = { body = "double" }
//! arrays = { bodies = "count, 7" }
//! ranges = { bodies = [0, 1] }
//! values = { dt = 0.001, softening = 0.01 }
//! operations = "18 * count * count"
//! large = { count = 10000 }
//! quick = { count = 2000 }
#include <math.h>

struct body {
  double x, y, z, vx, vy, vz, mass;
};

void nbody(int count, double dt, double softening, struct body *bodies) {
  for (int i = 0; i < count; i++) {
    double ax = 0, ay = 0, az = 0;
    for (int j = 0; j < count; j++) {
      double dx = bodies[j].x - bodies[i].x, dy = bodies[j].y - bodies[i].y, dz = bodies[j].z - bodies[i].z;
      double square = dx * dx + dy * dy + dz * dz + softening;
      double pull = bodies[j].mass / (square * sqrt(square));
      ax += pull * dx;
      ay += pull * dy;
      az += pull * dz;
    }
    bodies[i].vx += dt * ax;
    bodies[i].vy += dt * ay;
    bodies[i].vz += dt * az;
  }
  for (struct body *body = bodies; body < bodies + count; body++) {
    body->x += dt * body->vx;
    body->y += dt * body->vy;
    body->z += dt * body->vz;
  }
}
