// Package reference holds tests against outside tools' own readers. It is a module of its
// own, so that what those need stays out of users' module graphs.
package reference
