// Package model holds the types of a report and of a time stamp, which package
// analyze exports under the same names. Any field or method that is exported
// here is therefore public; what only the engine needs is a plain function.
package model
