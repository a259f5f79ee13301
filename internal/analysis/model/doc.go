// Package model holds the types of a report and of a time stamp. Package analyze
// hands them to users, so their exported fields and methods are public; what
// only the engine needs is a plain function.
package model
