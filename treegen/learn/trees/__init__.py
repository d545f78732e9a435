"""The learners of single trees and of forests."""
